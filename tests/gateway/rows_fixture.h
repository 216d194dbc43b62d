#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "client/cpp/live_copy.h"
#include "tests/support/status_matchers.h"
#include "tests/support/viewer.h"

namespace livegrid::test {

// A strict copy that counts what it hears.
class CountingCopy : public client::LiveCopy {
 public:
  void OnRow(const RowEvent& event) override {
    ++events;
    LiveCopy::OnRow(event);
  }
  void OnReset(const absl::Status& reason) override {
    resets.push_back(ErrorOf(reason));
    is_whole = false;
    LiveCopy::OnReset(reason);
  }
  void OnLive() override {
    is_whole = true;
    LiveCopy::OnLive();
  }

  bool is_live() const { return state() == State::kLive && status().ok(); }
  // Of an INT64 column.
  int64_t Sum(size_t index) const {
    int64_t sum = 0;
    for (size_t row = 0; row < size(); ++row) sum += column(index).Int(row);
    return sum;
  }

  SubscriptionId id{};
  bool is_whole = false;  // Though it may be stale.
  size_t events = 0;
  std::vector<std::string> resets;
};

// A grid with the table t (id, v), and clients of it.
class RowsTest : public testing::Test {
 protected:
  void Start(const GridOptions& options = {}) {
    viewers_.clear();
    grid_ = std::make_unique<TestGrid>(options);
    Sql("create table t (id int64 primary key, v int64)");
  }

  TestGrid& grid() { return *grid_; }
  Simulator& simulator() { return grid_->simulator(); }
  uint64_t Count(Counter counter) { return grid_->counters().Get(counter); }

  Viewer& NewViewer(size_t gateway = 0, Task on_frame_end = nullptr) {
    return viewers_.emplace_back(*grid_, gateway, std::move(on_frame_end));
  }
  void CloseViewers() { viewers_.clear(); }
  CountingCopy& Subscribe(Viewer& viewer, std::string query,
                          client::SubscribeOptions options = {}) {
    CountingCopy& copy = copies_.emplace_back();
    copy.id = viewer.session().Subscribe(std::move(query), copy, std::move(options));
    return copy;
  }

  SqlResponse Sql(const std::string& statements) {
    SqlResponse response = grid_->Sql(statements);
    EXPECT_TRUE(IsOk(response.error)) << statements;
    return response;
  }

  // A batch that gives `v` to `count` rows from `first`.
  Buffer Upserts(int64_t first, int64_t count, int64_t v) {
    WriteBatchBuilder batch;
    const uint16_t group = batch.Group(*grid_->Describe("t"), std::vector<ColumnIndex>{1, 2});
    const std::span columns = batch.columns(group);
    for (int64_t id = first; id < first + count; ++id) {
      columns[0].AppendInt(id);
      columns[1].AppendInt(v);
      batch.Add({.group = group});
    }
    return batch.Finish();
  }
  void Fill(int64_t first, int64_t count, int64_t v) {
    constexpr int64_t kBatchRows = 50'000;
    for (int64_t done = 0; done < count; done += kBatchRows) {
      Unwrap(grid_->Write(Upserts(first + done, std::min(kBatchRows, count - done), v)));
    }
  }

 private:
  std::deque<CountingCopy> copies_;
  std::unique_ptr<TestGrid> grid_;
  std::deque<Viewer> viewers_;
};

}  // namespace livegrid::test
