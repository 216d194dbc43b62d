#pragma once

#include <cstdint>
#include <span>

#include "common/base/buffer.h"
#include "common/base/status.h"
#include "common/data/column_block.h"

namespace livegrid::results {

// A piece of what a node made of a query that was pushed down: the states of some groups, or some
// of the rows that may be in the window. A header with the format's version, then the columns.
struct PartialResult {
  // kDataLoss unless `bytes` are well formed and the columns have these types. The columns point
  // into `bytes`.
  static absl::StatusOr<PartialResult> Decode(const Buffer& bytes, std::span<const DataType> types);
  Buffer Encode() const;

  uint32_t rows = 0;
  uint64_t dropped = 0;  // Rows that the node counted and did not send, being past the window.
  ColumnViews columns;
};

absl::Status DamagedPartial(std::string_view how);

}  // namespace livegrid::results
