#pragma once

#include <span>
#include <utility>

#include "common/data/column_block.h"
#include "common/query/results/memory_meter.h"

namespace livegrid::results {

inline size_t BytesOf(std::span<const Column> columns) {
  size_t total = 0;
  for (const Column& column : columns) total += column.bytes();
  return total;
}

// Columns that are filled, read and cleared again and again. Between uses they keep the memory of
// a small batch, which is metered, and not that of a large one.
class ColumnBatch {
 public:
  ColumnBatch(std::span<const DataType> types, MemoryMeter& meter)
      : columns_(types.begin(), types.end(), Metered<Column>(meter)) {}

  Column& operator[](size_t column) { return columns_[column]; }
  std::span<Column> columns() { return columns_; }
  ColumnViews views() const { return ViewsOf(columns_); }

  size_t bytes() const { return BytesOf(columns_); }

  void Clear() {
    // A vector has at most twice the room that it has needed.
    const size_t room = 2 * bytes();
    const bool keep = room <= kKeptBytes;
    for (Column& column : columns_) {
      column.Clear();
      if (!keep) column.ShrinkToFit();
    }
    if (room <= kept_) return;
    MemoryMeter& meter = columns_.get_allocator().meter();
    meter.Refund(std::exchange(kept_, keep ? room : 0));
    meter.Charge(kept_);
  }

 private:
  static constexpr size_t kKeptBytes = 32 * limits::kKiB;

  MeteredVector<Column> columns_;
  size_t kept_ = 0;
};

}  // namespace livegrid::results
