#pragma once

#include <cstdint>
#include <span>

#include "common/data/column_block.h"
#include "common/data/schema.h"

namespace livegrid::node {

// Rows from outside a table, arranged for it: a write's group, a record's changes, a checkpoint's
// chunk. The key is always given; other columns may be absent.
class RowSource {
 public:
  // `values` are those of the table's `columns`.
  RowSource(const Schema& schema, std::span<const ColumnIndex> columns,
            std::span<const ColumnView> values);
  // Whole rows, as wide as the table was when they were stored.
  RowSource(const Schema& schema, std::span<const ColumnView> values);

  uint32_t size() const { return static_cast<uint32_t>(hashes_.size()); }
  uint64_t hash(size_t row) const { return hashes_[row]; }

  bool Has(size_t column) const { return columns_[column].words != nullptr; }
  const ColumnView& operator[](size_t column) const { return columns_[column]; }
  // The given columns that are neither the key nor `_version`.
  std::span<const ColumnIndex> values() const { return values_; }
  ColumnViews Select(std::span<const ColumnIndex> columns) const;

  // False if no row can hold a NULL or text that the table would refuse, or lack a required column.
  bool needs_checks() const { return needs_checks_; }

 private:
  void Finish(const Schema& schema);

  ColumnViews columns_;
  absl::InlinedVector<ColumnIndex, 12> values_;
  absl::InlinedVector<uint64_t, 8> hashes_;
  bool needs_checks_ = false;
};

}  // namespace livegrid::node
