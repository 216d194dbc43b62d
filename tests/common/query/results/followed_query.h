#pragma once

#include <fmt/format.h>

#include <map>
#include <string>
#include <vector>

#include "common/base/limits.h"
#include "common/query/index/query_index.h"
#include "common/query/results/live_result.h"
#include "common/query/results/one_shot_result.h"
#include "common/query/results/result_shape.h"
#include "common/query/sql.h"
#include "tests/common/query/results/recomputation.h"
#include "tests/support/status_matchers.h"

namespace livegrid::test {

// A query on a table of every type, whose columns are in this order after `_version`.
inline SelectPlan QueryOf(std::string_view sql) {
  Catalogue catalogue;
  Schema schema = std::get<CreateTablePlan>(
                      Unwrap(Compile("create table t (id int64 primary key, i int64, s string, "
                                     "f double, w decimal(38,0), d decimal(12,2), y bytes, "
                                     "ts timestamp, b bool, n int64)",
                                     catalogue)))
                      .schema;
  schema.id = catalogue.next_id;
  catalogue.tables.push_back(std::make_shared<Schema>(std::move(schema)));
  return Unwrap(CompileQuery(sql, catalogue));
}

inline std::string TextOf(std::span<const Value> row) {
  std::string text;
  for (const Value& value : row) {
    if (!text.empty()) text += ' ';
    AppendValueJson(value, text);
  }
  return text;
}

// A table, a live result of it, and a copy of each window that accepts only events that fit it.
class FollowedQuery {
 public:
  explicit FollowedQuery(std::string_view sql, size_t max_bytes = limits::kResultBytes)
      : plan_(QueryOf(sql)), shape_(plan_), live_(plan_, max_bytes) {
    index_.Add(plan_.condition);
    Open(plan_.window.value_or(Window()));
  }

  const SelectPlan& plan() const { return plan_; }
  const LiveResult& live() const { return live_; }
  uint32_t TakeFaults() { return live_.TakeFaults(); }

  // Columns that are left out are NULL.
  void Put(int64_t id, Values columns) {
    columns.insert(columns.begin(), {int64_t{0}, id});
    columns.resize(plan_.table->columns.size());
    const auto [row, is_new] = table_.try_emplace(id, columns);
    Log(is_new ? ChangeKind::kAdd : ChangeKind::kUpdate, row->second, columns);
    row->second = std::move(columns);
  }
  void Delete(int64_t id, ChangeKind kind = ChangeKind::kRemove) {
    if (const auto row = table_.extract(id)) Log(kind, row.mapped(), row.mapped());
  }

  absl::Status Apply(results::ChangeMemo* memo = nullptr) {
    const std::vector<ChangeKind> kinds = std::exchange(kinds_, {});
    const auto before = ColumnsOf(std::exchange(before_, {}), plan_.table->EmptyColumns());
    const auto after = ColumnsOf(std::exchange(after_, {}), plan_.table->EmptyColumns());
    const auto inputs = [&](const std::vector<Column>& image) {
      std::vector<Column> columns;
      columns.reserve(shape_.inputs.size());
      for (const Expression& input : shape_.inputs) {
        columns.push_back(Evaluate(input, image, kinds.size()));
      }
      return columns;
    };
    return live_.Apply({{}, kinds, ViewsOf(inputs(after)), ViewsOf(inputs(before))},
                       MatchesIn({{}, kinds, ViewsOf(after), ViewsOf(before)}), memo);
  }

  absl::Status TryFlush() {
    LG_RETURN_IF_ERROR(Apply());
    events_.clear();
    for (auto& [id, copy] : copies_) copy.touched.clear();
    return live_.Flush([&](const auto&... batch) { Take(batch...); });
  }
  // The events, such as "add 7 100": the key, then the columns unless it is a remove.
  std::vector<std::string> Flush() {
    EXPECT_TRUE(IsOk(TryFlush()));
    return events_;
  }

  bool Prepare(Window window) { return Unwrap(live_.Prepare(window)); }
  WindowId Open(Window window) {
    const WindowId id = live_.Open(window);
    copies_[id].window = window;
    live_.Read(id, [&](const auto&... batch) { Take(batch...); });
    return id;
  }
  void Close(WindowId id) {
    live_.Close(id);
    copies_.erase(id);
  }
  // What the last Flush or Open emitted.
  const std::vector<std::string>& events() const { return events_; }

  // The table is dealt out to the nodes, and all pages have about `page_bytes`.
  std::vector<Buffer> Partials(size_t nodes, size_t page_bytes, size_t max_bytes) {
    std::vector<Rows> shares(nodes);
    for (const auto& [id, row] : table_) shares[id % nodes].push_back(row);
    std::vector<Buffer> partials;
    for (const Rows& share : shares) {
      const auto chunk = ColumnsOf(share, plan_.table->EmptyColumns());
      const std::vector<ChangeKind> adds(share.size(), ChangeKind::kAdd);
      OneShotResult node(plan_, max_bytes);
      const absl::Status status =
          node.Add(ViewsOf(chunk), MatchesIn(Changes::Of({}, adds, ViewsOf(chunk))));
      if (!status.ok()) throw std::runtime_error(status.ToString());
      while (node.has_partial()) partials.push_back(node.TakePartial(page_bytes));
      EXPECT_TRUE(node.TakePartial(page_bytes).empty());
    }
    return partials;
  }

  // The window's rows and the total.
  std::pair<Rows, uint64_t> OneShot(size_t nodes = 2, size_t page_bytes = limits::kMiB) {
    OneShotResult gateway(plan_, limits::kResultBytes);
    for (const Buffer& partial : Partials(nodes, page_bytes, limits::kResultBytes)) {
      EXPECT_TRUE(IsOk(gateway.Merge(partial)));
    }
    EXPECT_TRUE(IsOk(gateway.Finish()));
    Rows rows;
    for (auto page = gateway.TakeRows(page_bytes); !page.empty();
         page = gateway.TakeRows(page_bytes)) {
      for (size_t row = 0; row < page[0].size(); ++row) rows.push_back(RowOf(ViewsOf(page), row));
    }
    return {rows, gateway.total()};
  }

  // After a flush: every copy, and the one-shot answer, equal the recomputation.
  void ExpectExact(size_t nodes = 2, size_t page_bytes = limits::kMiB) {
    Rows table;
    for (const auto& [id, row] : table_) table.push_back(row);
    const Recomputation expected(plan_, table);
    EXPECT_EQ(live_.total(), expected.total());
    for (const auto& [id, copy] : copies_) {
      Rows wanted = expected.In(copy.window);
      std::ranges::sort(wanted, ValuesLess());
      Rows held;
      for (const auto& [key, row] : copy.rows) held.push_back(row);
      ExpectSame(held, wanted, "live");
    }
    const auto [rows, total] = OneShot(nodes, page_bytes);
    EXPECT_EQ(total, expected.total());
    ExpectSame(rows, expected.In(plan_.window.value_or(Window())), "one-shot");
  }

 private:
  struct Copy {
    Window window;
    std::map<Values, Values, ValuesLess> rows;
    std::map<Values, int, ValuesLess> touched;  // In this flush.
  };

  static void ExpectSame(const Rows& actual, const Rows& wanted, std::string_view what) {
    ASSERT_EQ(actual.size(), wanted.size()) << what;
    for (size_t row = 0; row < actual.size(); ++row) {
      ASSERT_TRUE(actual[row] == wanted[row])
          << what << " has " << TextOf(actual[row]) << " for " << TextOf(wanted[row]);
    }
  }

  void Log(ChangeKind kind, const Values& before, const Values& after) {
    kinds_.push_back(kind);
    before_.push_back(before);
    after_.push_back(after);
  }

  std::vector<Match> MatchesIn(const Changes& changes) {
    std::vector<Match> all;
    std::vector<Match> slice;
    for (uint32_t row = 0; row < changes.kinds.size();) {
      row = index_.MatchFrom(changes, row, slice).end;
      all.insert(all.end(), slice.begin(), slice.end());
    }
    return all;
  }

  void Take(WindowId window, const Changes& changes, std::span<const EventKind> events) {
    EXPECT_LE(events.size(), limits::kResultBatchRows);
    ASSERT_EQ(changes.kinds.size(), events.size());
    ASSERT_EQ(changes.after.size(), shape_.layout.key.size() + shape_.layout.columns.size());
    for (size_t row = 0; row < events.size(); ++row) {
      TakeEvent(copies_.at(window), events[row], RowOf(changes.before, row),
                RowOf(changes.after, row));
    }
  }

  void TakeEvent(Copy& copy, EventKind event, const Values& before, const Values& after) {
    constexpr std::array kNames = {"add", "update", "filtered", "deleted", "expired"};
    const Values key(after.begin(), after.begin() + std::ssize(shape_.layout.key));
    const bool stays = event == EventKind::kAdd || event == EventKind::kUpdate;
    const std::string& text = events_.emplace_back(
        fmt::format("{} {}", kNames[static_cast<size_t>(event)], TextOf(stays ? after : key)));
    EXPECT_EQ(++copy.touched[key], 1) << text;
    EXPECT_EQ(before != after, event == EventKind::kUpdate) << text;
    const auto held = copy.rows.extract(key);
    EXPECT_TRUE(event == EventKind::kAdd ? held.empty() : held && held.mapped() == before) << text;
    if (stays) copy.rows[key] = after;
  }

  SelectPlan plan_;
  ResultShape shape_;
  LiveResult live_;
  QueryIndex index_;
  std::map<int64_t, Values> table_;
  std::vector<ChangeKind> kinds_;
  Rows before_;
  Rows after_;
  std::map<WindowId, Copy> copies_;
  std::vector<std::string> events_;
};

}  // namespace livegrid::test
