#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "common/data/column.h"

namespace livegrid::node {

// A few rows of a table, in any order and perhaps repeated, for work that goes column by column.
// Such a loop decides nothing for each cell, so the cache misses of all its rows overlap.
class RowRun {
 public:
  static constexpr size_t kMost = 64;
  // A bit for each row, the first one's lowest.
  using Mask = uint64_t;

  // `columns` are those of the row's chunk, which no snapshot may share.
  void Add(Column* columns, uint32_t row) {
    chunks_[size_] = columns;
    rows_[size_++] = row;
  }
  // Leaves the rows at these places, which ascend.
  void Keep(std::span<const uint32_t> places);

  // Appends each row's cell to `out`.
  void Gather(size_t column, Column& out) const;
  // Gives row i the value `values[value_rows[i]]`, one row after the other, and appends the value
  // that each had to `olds`. Returns the rows whose value changed.
  Mask Exchange(size_t column, const ColumnView& values, std::span<const uint32_t> value_rows,
                Column& olds) const;

 private:
  std::array<Column*, kMost> chunks_;
  std::array<uint32_t, kMost> rows_;
  size_t size_ = 0;
};

}  // namespace livegrid::node
