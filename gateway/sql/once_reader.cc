#include "gateway/sql/once_reader.h"

#include <utility>

namespace livegrid::gateway {

OnceReader::OnceReader(std::unique_ptr<SessionStream> session, SubscribeCommand query,
                       TakeRows take_rows, Callback<absl::Status> done)
    : session_(std::move(session)), take_rows_(std::move(take_rows)), done_(std::move(done)) {
  query.once = true;
  session_->Send(std::move(query));
  Receive();
}

void OnceReader::Receive() {
  session_->Receive([this](absl::StatusOr<FrameMessage> message) {
    const absl::StatusOr<bool> more = Take(std::move(message));
    if (more.value_or(false)) {
      Receive();
    } else {
      std::exchange(done_, nullptr)(more.status());
    }
  });
}

absl::StatusOr<bool> OnceReader::Take(absl::StatusOr<FrameMessage> message) {
  LG_RETURN_IF_ERROR(message.status());
  for (const FramePart& part : message->parts) {
    if (const auto* bytes = std::get_if<Buffer>(&part)) {
      LG_ASSIGN_OR_RETURN(const Deltas rows, Deltas::Decode(*bytes));
      LG_ASSIGN_OR_RETURN(const bool more, take_rows_(rows));
      if (!more) return false;
      continue;
    }
    const auto& notice = std::get<Notice>(part);
    LG_RETURN_IF_ERROR(notice.reason);
    if (notice.kind == Notice::Kind::kLive) return false;
    if (notice.kind != Notice::Kind::kStarted) continue;
    const ResultLayout& layout = *notice.layout;
    columns_.assign(layout.columns.begin(), layout.columns.end() - layout.unselected);
  }
  return true;
}

}  // namespace livegrid::gateway
