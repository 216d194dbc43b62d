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
  format_.Decode(row, after_.columns());
  EndRow(kind, row.size(), sink);
}

void EventBatch::AddUpdate(std::string_view before, std::string_view after, EventSink sink) {
  bytes_ += format_.ShownBytesBound(before.size());
  std::string_view rest = after;
  for (const auto& [column, order, repeated] : format_.cells()) {
    const std::string_view old_cell = TakeCell(before, after_[column].type(), order.descending);
    const std::string_view new_cell = TakeCell(rest, after_[column].type(), order.descending);
    if (!repeated && old_cell != new_cell) {
      AppendCell(old_cell, order.descending, OldValuesOf(column));
    }
  }
  Add(EventKind::kUpdate, after, sink);
}

void EventBatch::Add(EventKind kind, const CellRows& rows, uint32_t row, EventSink sink) {
  size_t bytes = 0;
  for (size_t i = 0; i < after_.columns().size(); ++i) bytes += rows.AppendTo(row, i, after_[i]);
  EndRow(kind, bytes, sink);
}

void EventBatch::SetOldValue(const CellRows& rows, uint32_t row, size_t column) {
  bytes_ += rows.AppendTo(row, column, OldValuesOf(column));
}

// Brings them up to the last whole row.
Column& EventBatch::OldValuesOf(size_t column) {
  has_updates_ = true;
  Column& old_values = before_[column];
  const ColumnView values = after_[column].view();
  while (old_values.size() < values.size) old_values.Append(values, old_values.size());
  return old_values;
}

void EventBatch::EndRow(EventKind kind, size_t bytes, EventSink sink) {
  bytes_ += format_.ShownBytesBound(bytes);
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
    changes.before.push_back((touched ? OldValuesOf(column) : after_[column]).view());
  }
  sink(changes, events_);
  bytes_ = 0;
  events_.clear();
  kinds_.clear();
  after_.Clear();
  if (std::exchange(has_updates_, false)) before_.Clear();
}

}  // namespace livegrid::results
