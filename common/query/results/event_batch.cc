#include "common/query/results/event_batch.h"

namespace livegrid::results {
namespace {

ChangeKind ChangeOf(EventKind event) {
  if (event == EventKind::kAdd) return ChangeKind::kAdd;
  if (event == EventKind::kUpdate) return ChangeKind::kUpdate;
  return event == EventKind::kExpired ? ChangeKind::kExpire : ChangeKind::kRemove;
}

}  // namespace

EventBatch::EventBatch(const RowFormat& format, MemoryMeter& meter)
    : format_(format),
      events_(Metered<EventKind>(meter)),
      kinds_(Metered<ChangeKind>(meter)),
      after_(format.types(), meter),
      before_(format.types(), meter) {}

void EventBatch::Add(EventKind kind, std::string_view row, EventSink sink) {
  Append(kind, row, row, sink);
}

void EventBatch::AddUpdate(std::string_view before, std::string_view after, EventSink sink) {
  bytes_ += format_.ShownBytesBound(before);
  Append(EventKind::kUpdate, before, after, sink);
}

void EventBatch::Append(EventKind kind, std::string_view before, std::string_view after,
                        EventSink sink) {
  bytes_ += format_.ShownBytesBound(after);
  for (const auto& [column, order, repeated] : format_.cells()) {
    Column& new_values = after_[column];
    Column& old_values = before_[column];
    std::string_view new_cell = TakeCell(after, new_values.type(), order.descending);
    std::string_view old_cell = TakeCell(before, new_values.type(), order.descending);
    if (repeated) continue;
    if (old_values.size() != 0 || (kind == EventKind::kUpdate && old_cell != new_cell)) {
      if (old_values.size() == 0 && !events_.empty()) old_values.AppendAll(new_values.view());
      ReadCell(old_cell, order.descending, old_values);
    }
    ReadCell(new_cell, order.descending, new_values);
  }
  events_.push_back(kind);
  kinds_.push_back(ChangeOf(kind));
  if (events_.size() >= limits::kResultBatchRows || bytes_ >= limits::kResultBatchBytes) Send(sink);
}

void EventBatch::Send(EventSink sink) {
  if (events_.empty()) return;
  Changes changes;
  changes.kinds = kinds_;
  for (const uint32_t column : format_.fields()) {
    changes.after.push_back(after_[column].view());
    changes.before.push_back((before_[column].size() == 0 ? after_ : before_)[column].view());
  }
  sink(changes, events_);
  bytes_ = 0;
  events_.clear();
  kinds_.clear();
  after_.Clear();
  before_.Clear();
}

}  // namespace livegrid::results
