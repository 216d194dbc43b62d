#include "gateway/select_call.h"

#include "common/base/limits.h"

namespace livegrid::gateway {
namespace {

// What a value may take in an answer beyond its cell: tags, a name's length, a number as text.
constexpr size_t kValueOverhead = 16;
constexpr size_t kDecimalOverhead = 20;

}  // namespace

SelectCall::SelectCall(std::unique_ptr<SessionStream> session, SubscribeCommand query,
                       size_t max_bytes, Callback<absl::StatusOr<StatementResult>> done)
    : session_(std::move(session)), max_bytes_(max_bytes), done_(std::move(done)) {
  query.once = true;
  session_->Send(std::move(query));
  Receive();
}

void SelectCall::Receive() {
  session_->Receive([this](absl::StatusOr<FrameMessage> message) {
    const absl::StatusOr<bool> complete = Take(std::move(message));
    if (!complete.ok()) {
      std::exchange(done_, nullptr)(complete.status());
    } else if (*complete) {
      std::exchange(done_, nullptr)(std::move(result_));
    } else {
      Receive();
    }
  });
}

absl::StatusOr<bool> SelectCall::Take(absl::StatusOr<FrameMessage> message) {
  LG_RETURN_IF_ERROR(message.status());
  for (const FramePart& part : message->parts) {
    if (const auto* rows = std::get_if<Buffer>(&part)) {
      LG_RETURN_IF_ERROR(TakeRows(*rows));
      continue;
    }
    const auto& notice = std::get<Notice>(part);
    LG_RETURN_IF_ERROR(notice.reason);
    if (notice.kind == Notice::Kind::kLive) return true;
    if (notice.kind != Notice::Kind::kStarted) continue;
    const ResultLayout& layout = *notice.layout;
    selected_.assign(layout.columns.begin(), layout.columns.end() - layout.unselected);
    for (const ResultColumn& column : selected_) {
      result_.columns.push_back({column.name, column.type});
    }
  }
  return false;
}

absl::Status SelectCall::TakeRows(const Buffer& bytes) {
  LG_ASSIGN_OR_RETURN(const Deltas deltas, Deltas::Decode(bytes));
  for (const uint32_t row : deltas.events().rows) {
    std::vector<Value>& values = result_.rows.emplace_back();
    for (const ResultColumn& column : selected_) {
      const Deltas::Cell cell = deltas.Find(column.field, row);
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
  return absl::OkStatus();
}

}  // namespace livegrid::gateway
