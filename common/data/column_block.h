#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <span>

#include "common/base/buffer.h"
#include "common/base/bytes.h"
#include "common/base/status.h"
#include "common/data/column.h"

namespace livegrid {

using ColumnViews = absl::InlinedVector<ColumnView, 8>;

ColumnViews ViewsOf(std::span<const Column> columns);

// One column without its row count, which the surrounding format gives. Reading checks every cell,
// so nothing after it needs to, and the view points into the reader's bytes.
void WriteColumn(const ColumnView& column, ByteWriter& out);
absl::StatusOr<ColumnView> ReadColumn(ByteReader& in, uint32_t rows);

// Immutable typed columns of equal length in one shared buffer, validated once and read in place.
class ColumnBlock {
 public:
  ColumnBlock() = default;

  static void Write(std::span<const ColumnView> columns, ByteWriter& out);
  // `in` must be reading `owner`.
  static absl::StatusOr<ColumnBlock> Read(ByteReader& in, const Buffer& owner);
  static ColumnBlock CopyOf(std::span<const ColumnView> columns);

  uint32_t rows() const { return columns_.empty() ? 0 : columns_.front().size; }
  std::span<const ColumnView> columns() const { return columns_; }
  const ColumnView& operator[](size_t column) const { return columns_[column]; }

 private:
  Buffer owner_;
  ColumnViews columns_;
};

}  // namespace livegrid
