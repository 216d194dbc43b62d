#include "common/query/value_set.h"

#include <bit>

namespace livegrid {

ValueSet::ValueSet(DataType type, std::span<const Value> values)
    : values_(type), slots_(std::bit_ceil((2 * values.size()) + 1), kEmpty) {
  Column given(type);
  for (const Value& value : values) given.AppendValue(value);
  const ColumnView view = given.view();
  for (size_t row = 0; row < view.size; ++row) {
    uint32_t& slot = slots_[FindSlot(view, row)];
    if (slot != kEmpty) continue;
    slot = values_.size();
    values_.Append(view, row);
  }
}

size_t ValueSet::FindSlot(const ColumnView& column, size_t row) const {
  const ColumnView held = values_.view();
  const size_t mask = slots_.size() - 1;
  size_t slot = HashCell(column, row) & mask;
  while (slots_[slot] != kEmpty && !SameCell(held, slots_[slot], column, row)) {
    slot = (slot + 1) & mask;
  }
  return slot;
}

}  // namespace livegrid
