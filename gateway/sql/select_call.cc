#include "gateway/sql/select_call.h"

#include "common/base/limits.h"

namespace livegrid::gateway {
namespace {

// What a value may take in an answer beyond its cell: tags, a name's length, a number as text.
constexpr size_t kValueOverhead = 16;
constexpr size_t kDecimalOverhead = 20;

}  // namespace

SelectCall::SelectCall(std::unique_ptr<SessionStream> session, SubscribeCommand query,
                       size_t max_bytes, Callback<absl::StatusOr<StatementResult>> done)
    : max_bytes_(max_bytes),
      done_(std::move(done)),
      reader_(
          std::move(session), std::move(query),
          [this](const Deltas& deltas) { return TakeRows(deltas); },
          [this](const absl::Status& status) { Finish(status); }) {}

void SelectCall::Finish(const absl::Status& status) {
  for (const ResultColumn& column : reader_.columns()) {
    result_.columns.push_back({column.name, column.type});
  }
  std::exchange(
      done_, nullptr)(status.ok() ? absl::StatusOr<StatementResult>(std::move(result_)) : status);
}

absl::StatusOr<bool> SelectCall::TakeRows(const Deltas& deltas) {
  for (const uint32_t row : deltas.events().rows) {
    std::vector<Value>& values = result_.rows.emplace_back();
    for (const ResultColumn& column : reader_.columns()) {
      const Deltas::Cell cell = deltas.At(column.field, row);
      values.push_back(cell.Get());
      bytes_ += cell.column->CellBytes(cell.index) + column.name.size() + kValueOverhead +
                (column.type.is_decimal() ? kDecimalOverhead : 0);
    }
    if (bytes_ > max_bytes_) {
      return LimitExceeded(
          "the rows are over the limit of {} MiB for one answer; stream them with Subscribe and "
          "`once`",
          limits::kSqlResultBytes / limits::kMiB);
    }
  }
  return true;
}

}  // namespace livegrid::gateway
