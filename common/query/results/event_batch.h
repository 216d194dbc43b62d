#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <string_view>

#include "common/data/change_record.h"
#include "common/data/deltas.h"
#include "common/query/results/cell_rows.h"
#include "common/query/results/column_batch.h"
#include "common/query/results/row_format.h"

namespace livegrid::results {

// Takes the fields of some rows, and an event for each row. Both are valid during the call.
using EventSink = absl::FunctionRef<void(const Changes&, std::span<const EventKind>)>;

// Whether an update leaves every column as it was.
inline bool ChangesNothing(const Changes& rows, size_t row) {
  const ColumnView* before = rows.before.data();
  for (const ColumnView& after : rows.after) {
    if (before->words != after.words && !SameCell(*before, row, after, row)) return false;
    ++before;
  }
  return true;
}

// Turns the rows that a result keeps back into columns, a bounded batch at a time.
class EventBatch {
 public:
  // `format` must outlive the batch.
  EventBatch(const RowFormat& format, MemoryMeter& meter);

  // Each sends the batch if it is then full. `before` and `after` differ.
  void Add(EventKind kind, std::string_view row, EventSink sink);
  void AddUpdate(std::string_view before, std::string_view after, EventSink sink);
  // The same for a row of cells. Before an update, give each cell that it changes as it was.
  void Add(EventKind kind, const CellRows& rows, uint32_t row, EventSink sink);
  void SetOldValue(const CellRows& rows, uint32_t row, size_t column);
  // Sends what is left, if anything.
  void Send(EventSink sink);

 private:
  Column& OldValuesOf(size_t column);
  void EndRow(EventKind kind, size_t bytes, EventSink sink);

  const RowFormat& format_;
  size_t bytes_ = 0;
  bool has_updates_ = false;
  MeteredVector<EventKind> events_;
  MeteredVector<ChangeKind> kinds_;
  ColumnBatch after_;
  ColumnBatch before_;  // A column goes only as far as the last update that changed it.
};

}  // namespace livegrid::results
