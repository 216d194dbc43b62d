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
  if (has_updates_) AppendOldValues(row, row);
  Append(kind, row, sink);
}

void EventBatch::AddUpdate(std::string_view before, std::string_view after, EventSink sink) {
  has_updates_ = true;
  AppendOldValues(before, after);
  Append(EventKind::kUpdate, after, sink);
}

void EventBatch::AppendOldValues(std::string_view before, std::string_view after) {
  bytes_ += format_.ShownBytesBound(before);
  for (const auto& [column, order, repeated] : format_.cells()) {
    Column& old_values = before_[column];
    const std::string_view old_cell = TakeCell(before, old_values.type(), order.descending);
    const std::string_view new_cell = TakeCell(after, old_values.type(), order.descending);
    if (repeated || (old_values.size() == 0 && old_cell == new_cell)) continue;
    if (old_values.size() < events_.size()) old_values.AppendAll(after_[column].view());
    AppendCell(old_cell, order.descending, old_values);
  }
}

void EventBatch::Append(EventKind kind, std::string_view row, EventSink sink) {
  format_.Decode(row, after_.columns());
  bytes_ += format_.ShownBytesBound(row);
  events_.push_back(kind);
  kinds_.push_back(ChangeOf(kind));
  if (events_.size() >= limits::kResultBatchRows || bytes_ >= limits::kResultBatchBytes) Send(sink);
}

void EventBatch::Send(EventSink sink) {
  if (events_.empty()) return;
  Changes changes;
  changes.kinds = kinds_;
  for (const uint32_t column : format_.fields()) {
    const bool touched = has_updates_ && before_[column].size() != 0;
    changes.after.push_back(after_[column].view());
    changes.before.push_back((touched ? before_ : after_)[column].view());
  }
  sink(changes, events_);
  bytes_ = 0;
  events_.clear();
  kinds_.clear();
  after_.Clear();
  if (std::exchange(has_updates_, false)) before_.Clear();
}

}  // namespace livegrid::results
