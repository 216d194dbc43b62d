#include "gateway/adapters/grpc/event_pager.h"

#include <utility>
#include <variant>

#include "common/base/limits.h"
#include "common/wire/proto_codec.h"
#include "gateway/adapters/grpc/named_rows.h"
#include "gateway/door/notice_json.h"

namespace livegrid::gateway {

absl::StatusOr<std::optional<v1::SubscribeResponse>> EventPager::Next(SingleQuery& query) {
  v1::SubscribeResponse page;
  size_t bytes = 0;
  while (std::optional<Event> event = NextEvent(query)) {
    const size_t size = event->ByteSizeLong() + kFramingBytes;
    if (size > kPayloadBytes && bytes == 0) {
      return LimitExceeded("a row takes {} bytes, over the limit of {} in a message", size,
                           limits::kMessageBytes);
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
  if (query.frame_ends()) {
    const std::optional<std::string> token = query.TakeToken(frame_open_);
    page.set_frame_end(std::exchange(frame_open_, false) || token.has_value());
    if (token.has_value()) page.set_resume_token(*token);
  }
  if (page.events().empty() && !page.frame_end()) return std::nullopt;
  return page;
}

std::optional<EventPager::Event> EventPager::NextEvent(SingleQuery& query) {
  if (carried_.has_value()) return std::exchange(carried_, std::nullopt);
  while (true) {
    const FrameReader::Event next = query.Next();
    if (const auto* row = std::get_if<FrameReader::Row>(&next)) return Spell(row->event);
    const auto* notice = std::get_if<Notice>(&next);
    if (notice == nullptr) return std::nullopt;
    if (notice->kind == Notice::Kind::kStarted) {
      Start(*notice->layout);
      continue;
    }
    Event event;
    event.set_op(std::string(NameOf(notice->kind)));
    if (notice->total.has_value()) event.set_rows(*notice->total);
    event.set_reason(FitText(Message(notice->reason), kPageBytes));
    return event;
  }
}

void EventPager::Start(const ResultLayout& layout) {
  key_names_ = UniqueNames(layout.key);
  names_ = UniqueNames(layout.columns);
  if (layout.order.empty()) return;
  v1::SubscribeResponse::Order& order = unsent_order_.emplace();
  for (const SortKey& key : layout.order) {
    v1::SubscribeResponse::Order::Term& term = *order.add_terms();
    term.set_column(names_[key.column]);
    term.set_descending(key.descending);
    term.set_nulls_first(key.nulls_first);
    term.set_unselected(key.column >= names_.size() - layout.unselected);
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
