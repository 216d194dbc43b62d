#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/data/column.h"
#include "common/query/lanes.h"

namespace livegrid {

// The constants of an IN list, hashed. Immutable.
class ValueSet {
 public:
  // `values` have the kind and scale of `type` and are not NULL. Repeats are dropped.
  ValueSet(DataType type, std::span<const Value> values);

  ColumnView values() const { return values_.view(); }
  // The lanes among `wanted` whose cell of `cells` is in that lane's set. Their cache misses
  // overlap.
  static LaneMask Contain(std::span<const ValueSet* const> sets, const ColumnView& cells,
                          const LaneMask& wanted);

 private:
  static constexpr uint32_t kEmpty = ~uint32_t{0};

  size_t Home(uint64_t hash) const { return ((hash >> 32) * slots_.size()) >> 32; }
  size_t FindSlot(const ColumnView& column, size_t row, uint64_t hash) const;

  Column values_;
  std::vector<uint32_t> slots_;  // Rows of `values_`, by open addressing.
};

}  // namespace livegrid
