#include "cli/bench/table_check.h"

#include "client/cpp/session.h"

namespace livegrid::cli::bench {
namespace {

class RowChecker final : public client::Subscriber {
 public:
  RowChecker(const OrderTable& table, Callback<absl::Status> done)
      : table_(table), seen_(table.rows().size()), done_(std::move(done)) {}

  void OnRow(const RowEvent& event) override {
    const uint64_t id = WordOf(event, 0);
    bool is_right = id < seen_.size() && !seen_[id];
    for (size_t column = 1; is_right && column < table_.columns(); ++column) {
      is_right = WordOf(event, column) == table_.Word(static_cast<uint32_t>(id), column);
    }
    if (is_right) seen_[id] = true;
    right_ += is_right ? 1 : 0;
    ++received_;
  }
  void OnLive() override {
    done_(right_ == seen_.size() && right_ == received_
              ? absl::OkStatus()
              : DataLoss("the table is wrong: it has {} rows, and {} of the {} that it should",
                         received_, right_, seen_.size()));
  }
  void OnReset(const absl::Status& /*reason*/) override {}  // A one-shot query is never reset.
  void OnError(const absl::Status& reason) override { done_(reason); }

 private:
  static uint64_t WordOf(const RowEvent& event, size_t column) {
    const RowEvent::Cell cell = event.added(column);
    return cell.column->words[cell.index];
  }

  const OrderTable& table_;
  std::vector<bool> seen_;
  size_t received_ = 0;
  size_t right_ = 0;
  Callback<absl::Status> done_;
};

}  // namespace

absl::Status CheckTable(Testbed& testbed) {
  client::Client& client = testbed.client();
  std::optional<RowChecker> checker;
  client::Session session(client.executor(), client.gateway());
  return client.Await<absl::Status>([&](Callback<absl::Status> done) {
    session.Subscribe("select * from orders", checker.emplace(testbed.table(), std::move(done)),
                      {.once = true});
  });
}

}  // namespace livegrid::cli::bench
