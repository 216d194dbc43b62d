#include "gateway/adapters/event_pager.h"

#include <iterator>
#include <utility>
#include <variant>

#include "common/base/limits.h"
#include "common/wire/proto_codec.h"
#include "gateway/adapters/named_rows.h"

namespace livegrid::gateway {
namespace {

// Small, because the loop serves no one else while it spells a message's events.
constexpr size_t kPageBytes = 32 * limits::kKiB;

std::vector<std::string> NamesOf(const std::vector<ResultColumn>& columns) {
  std::vector<ColumnSpec> specs;
  specs.reserve(columns.size());
  for (const ResultColumn& column : columns) specs.push_back({column.name, column.type});
  return UniqueNames(specs);
}

}  // namespace

std::string EventPager::ResumeFrom(const ResumeToken& token) {
  token_ = token;
  if (token.bindings.size() == 1) {
    binding_ = token.bindings.begin()->second;
    standing_ = Standing::kWaiting;
    progress_ = StreamProgress(token.position);
  } else {
    parts_.emplace_back(
        Notice{.kind = Notice::Kind::kReset,
               .reason = FailedPrecondition("the token holds no position for this query")});
  }
  return binding_;
}

void EventPager::Add(FrameMessage message) {
  parts_.assign(std::make_move_iterator(message.parts.begin()),
                std::make_move_iterator(message.parts.end()));
  frame_ends_ = message.last;
  if (message.last) progress_.EndFrame(std::move(message.position));
}

std::optional<v1::SubscribeResponse> EventPager::Next() {
  v1::SubscribeResponse page;
  size_t bytes = 0;
  while (std::optional<Event> event = NextEvent()) {
    const size_t size = event->ByteSizeLong() + kFramingBytes;
    if (size > kPayloadBytes) {
      end_ = LimitExceeded("a row takes {} bytes, over the limit of {} in a message", size,
                           limits::kMessageBytes);
      break;
    }
    if (unsent_order_.has_value()) {
      *page.mutable_order() = *std::exchange(unsent_order_, std::nullopt);
      bytes += page.order().ByteSizeLong();
    }
    if (bytes > 0 && bytes + size > kPageBytes) {
      carried_ = std::move(event);
      return page;
    }
    bytes += size;
    frame_open_ = true;
    page.mutable_events()->Add(*std::move(event));
  }
  if (end_.has_value() ? end_->ok() : frame_ends_) EndFrame(page);
  if (page.events().empty() && !page.frame_end()) return std::nullopt;
  return page;
}

// A frame without events is worth a message only if it moves the token. Once the client has a
// token every frame replaces it, lest an old one be used for a copy that has since been reset.
void EventPager::EndFrame(v1::SubscribeResponse& page) {
  page.set_frame_end(std::exchange(frame_open_, false));
  if (once_ || (!token_.has_value() && standing_ == Standing::kNowhere)) return;
  ResumeToken token;
  const Position* position = progress_.PositionOf(standing_);
  if (position != nullptr && !binding_.empty()) token = {*position, {{kId, binding_}}};
  if (!page.frame_end() && token == token_) return;
  page.set_frame_end(true);
  page.set_resume_token(token.ToText());
  token_ = std::move(token);
}

std::optional<EventPager::Event> EventPager::NextEvent() {
  if (carried_.has_value()) return std::exchange(carried_, std::nullopt);
  while (!end_.has_value() && (next_row_ < deltas_.events().size() || !parts_.empty())) {
    absl::StatusOr<std::optional<Event>> event = Step();
    if (!event.ok()) {
      end_ = event.status();
    } else if (event->has_value()) {
      return *std::move(event);
    }
  }
  deltas_ = {};
  return std::nullopt;
}

// Takes the next row or, when the deltas have none left, the next part.
absl::StatusOr<std::optional<EventPager::Event>> EventPager::Step() {
  if (next_row_ < deltas_.events().size()) {
    if (layout_ == nullptr) return Internal("rows came before their subscription started");
    const RowEvent row(deltas_, next_row_++, *layout_);
    LG_RETURN_IF_ERROR(row.Check());
    return Spell(row);
  }
  const FramePart part = std::move(parts_.front());
  parts_.pop_front();
  if (const auto* notice = std::get_if<Notice>(&part)) return OnNotice(*notice);
  LG_ASSIGN_OR_RETURN(deltas_, Deltas::Decode(std::get<Buffer>(part)));
  next_row_ = 0;
  return std::nullopt;
}

std::optional<EventPager::Event> EventPager::OnNotice(const Notice& notice) {
  standing_ = StandingAfter(standing_, notice.kind);
  Event event;
  if (notice.total.has_value()) event.set_rows(*notice.total);
  switch (notice.kind) {
    case Notice::Kind::kStarted:
      Start(notice);
      return std::nullopt;
    case Notice::Kind::kLive:
      if (once_) end_ = absl::OkStatus();
      event.set_op("live");
      return event;
    case Notice::Kind::kTotal:
      event.set_op("total");
      return event;
    case Notice::Kind::kStale:
    case Notice::Kind::kReset:
      event.set_op(notice.kind == Notice::Kind::kStale ? "stale" : "reset");
      event.set_reason(FitText(Message(notice.reason), kPageBytes));
      return event;
    case Notice::Kind::kError:
      end_ = notice.reason;
      return std::nullopt;
    case Notice::Kind::kCancelled:
    case Notice::Kind::kBarrier:
    case Notice::Kind::kModified:
    case Notice::Kind::kRefused:
      break;
  }
  return std::nullopt;
}

void EventPager::Start(const Notice& notice) {
  layout_ = notice.layout;
  binding_ = notice.binding;
  key_names_ = NamesOf(layout_->key);
  names_ = NamesOf(layout_->columns);
  if (layout_->order.empty()) return;
  v1::SubscribeResponse::Order& order = unsent_order_.emplace();
  for (const SortKey& key : layout_->order) {
    v1::SubscribeResponse::Order::Term& term = *order.add_terms();
    term.set_column(names_[key.column]);
    term.set_descending(key.descending);
    term.set_nulls_first(key.nulls_first);
    term.set_unselected(key.column >= names_.size() - layout_->unselected);
  }
  for (const std::string& name : key_names_) order.add_key(name);
}

EventPager::Event EventPager::Spell(const RowEvent& row) const {
  Event event;
  event.set_op(std::string(row.operation()));
  google::protobuf::Struct& key = *event.mutable_key();
  for (size_t i = 0; i < key_names_.size(); ++i) SetValue(key, key_names_[i], row.key(i).Get());
  if (row.is_remove()) {
    event.set_reason(std::string(row.reason()));
    return event;
  }
  for (size_t i = 0; i < names_.size(); ++i) {
    const RowEvent::Cell cell = row.column(i);
    if (cell.column != nullptr) SetValue(*event.mutable_row(), names_[i], cell.Get());
  }
  return event;
}

}  // namespace livegrid::gateway
