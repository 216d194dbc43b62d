#include "common/query/value_set.h"

#include <array>

namespace livegrid {

ValueSet::ValueSet(DataType type, std::span<const Value> values)
    : values_(type), slots_((2 * values.size()) + 1, kEmpty) {
  Column given(type);
  for (const Value& value : values) given.AppendValue(value);
  const ColumnView view = given.view();
  for (size_t row = 0; row < view.size; ++row) {
    uint32_t& slot = slots_[FindSlot(view, row, HashCell(view, row))];
    if (slot != kEmpty) continue;
    slot = values_.size();
    values_.Append(view, row);
  }
  values_.ShrinkToFit();
}

// A set, its slot and the value there each depend on the last, so each is a pass over the lanes.
LaneMask ValueSet::Contain(std::span<const ValueSet* const> sets, const ColumnView& cells,
                           const LaneMask& wanted) {
  std::array<uint64_t, kTileLanes> hashes;
  wanted.ForEach([&](uint32_t lane) {
    __builtin_prefetch(&sets[lane]->values_);
    __builtin_prefetch(&sets[lane]->slots_);
    hashes[lane] = HashCell(cells, lane);
  });
  const auto home = [&](uint32_t lane) {
    return &sets[lane]->slots_[sets[lane]->Home(hashes[lane])];
  };
  wanted.ForEach([&](uint32_t lane) { __builtin_prefetch(home(lane)); });
  LaneMask occupied;
  wanted.ForEach([&](uint32_t lane) { occupied.Set(lane, *home(lane) != kEmpty); });
  occupied.ForEach([&](uint32_t lane) {
    __builtin_prefetch(sets[lane]->values().words + (*home(lane) * cells.type.width()));
  });
  LaneMask found;
  occupied.ForEach([&](uint32_t lane) {
    const ValueSet& set = *sets[lane];
    found.Set(lane, set.slots_[set.FindSlot(cells, lane, hashes[lane])] != kEmpty);
  });
  return found;
}

size_t ValueSet::FindSlot(const ColumnView& column, size_t row, uint64_t hash) const {
  const ColumnView held = values_.view();
  size_t slot = Home(hash);
  while (slots_[slot] != kEmpty && !SameCell(held, slots_[slot], column, row)) {
    slot = slot + 1 == slots_.size() ? 0 : slot + 1;
  }
  return slot;
}

}  // namespace livegrid
