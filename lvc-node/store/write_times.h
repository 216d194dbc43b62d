#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "common/base/executor.h"
#include "lvc-node/store/key_index.h"

namespace livegrid::node {

// When each row of a table was last written, and which has gone unwritten the longest.
//
// The rows are queued in a heap, but a write only notes its time. A row moves back in the queue
// when it reaches the front and turns out to have been written since: once a TTL, however hot it
// is.
class WriteTimes {
 public:
  Time operator[](Slot slot) const { return rows_[slot].written; }
  void Prefetch(Slot slot) const { __builtin_prefetch(&rows_[slot]); }

  // These follow the table's dense slots.
  void Append(Time written);
  void SwapRemove(Slot slot);
  void Set(Slot slot, Time written) {
    if (written < std::exchange(rows_[slot].written, written)) [[unlikely]] {
      Requeue(slot);
    }
  }

  // There must be a row. None was last written before front_time(); front() was written at that
  // time or later.
  Slot front() const { return queue_.front().slot; }
  Time front_time() const { return queue_.front().time; }
  // Gives the row the place that its last write has earned it.
  void Requeue(Slot slot) { Settle({rows_[slot].written, slot}, rows_[slot].place); }

  size_t bytes() const { return rows_.size() * (sizeof(Row) + sizeof(Entry)); }

 private:
  struct Row {
    Time written;
    uint32_t place = 0;  // In the queue.
  };
  struct Entry {
    Time time;  // At or before the row's last write.
    Slot slot = 0;
  };

  // Puts `entry` into the heap, starting from a hole at `place`.
  void Settle(Entry entry, size_t place);

  std::vector<Row> rows_;
  std::vector<Entry> queue_;
};

}  // namespace livegrid::node
