#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/data/column.h"

namespace livegrid {

// The constants of an IN list, hashed. Immutable.
class ValueSet {
 public:
  // `values` have the kind and scale of `type` and are not NULL. Repeats are dropped.
  ValueSet(DataType type, std::span<const Value> values);

  ColumnView values() const { return values_.view(); }
  bool Contains(const ColumnView& column, size_t row) const {
    return slots_[FindSlot(column, row)] != kEmpty;
  }

 private:
  static constexpr uint32_t kEmpty = ~uint32_t{0};

  size_t FindSlot(const ColumnView& column, size_t row) const;

  Column values_;
  std::vector<uint32_t> slots_;  // Rows of `values_`, by open addressing.
};

}  // namespace livegrid
