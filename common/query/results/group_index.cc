#include "common/query/results/group_index.h"

namespace livegrid::results {

size_t GroupIndex::PlaceOf(uint32_t hash, GroupNumber group) const {
  size_t place = hash & mask();
  while (slots_[place].group != group) place = (place + 1) & mask();
  return place;
}

GroupNumber GroupIndex::Add(uint32_t hash) {
  if (2 * hashes_.size() >= slots_.size()) Rebuild(2 * slots_.size());
  const GroupNumber group = size();
  slots_[PlaceOf(hash, kNone)] = {hash, group};
  hashes_.push_back(hash);
  return group;
}

void GroupIndex::Remove(GroupNumber group) {
  size_t hole = PlaceOf(hashes_[group], group);
  slots_[PlaceOf(hashes_.back(), size() - 1)].group = group;
  SwapRemove(hashes_, group);
  // Each entry that was displaced past the hole moves back into it.
  for (size_t next = (hole + 1) & mask(); slots_[next].group != kNone; next = (next + 1) & mask()) {
    if (((next - slots_[next].hash) & mask()) < ((next - hole) & mask())) continue;
    slots_[hole] = slots_[next];
    hole = next;
  }
  slots_[hole] = {};
  if (slots_.size() > (16 * hashes_.size()) + 64) Rebuild(slots_.size() / 4);
}

void GroupIndex::Rebuild(size_t slots) {
  slots_ = MeteredVector<Slot>(slots, slots_.get_allocator());
  for (GroupNumber group = 0; group < size(); ++group) {
    slots_[PlaceOf(hashes_[group], kNone)] = {hashes_[group], group};
  }
}

}  // namespace livegrid::results
