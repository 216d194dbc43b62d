#include "lvc-node/store/key_index.h"

#include <algorithm>
#include <utility>

namespace livegrid::node {

void KeyIndex::Insert(uint64_t hash, Slot slot) {
  if (++size_ * 5 > entries_.size() * 4) Resize();
  Place({Tag(hash), slot});
}

void KeyIndex::Move(uint64_t hash, Slot from, Slot to) {
  entries_[Probe(Tag(hash), [&](Slot slot) { return slot == from; })].slot = to;
}

// Later entries shift back into the hole, so there are no tombstones to pile up under churn.
void KeyIndex::Erase(uint64_t hash, Slot slot) {
  size_t hole = Probe(Tag(hash), [&](Slot held) { return held == slot; });
  const auto distance = [&](size_t from, size_t to) {
    return to >= from ? to - from : to + entries_.size() - from;
  };
  for (size_t place = After(hole); entries_[place].slot != kNoSlot; place = After(place)) {
    if (distance(Home(entries_[place].tag), place) >= distance(hole, place)) {
      entries_[std::exchange(hole, place)] = entries_[place];
    }
  }
  entries_[hole] = {};
  if (--size_ * 8 < entries_.size() && entries_.size() > kMinCapacity) Resize();
}

void KeyIndex::Place(Entry entry) {
  entries_[Probe(entry.tag, [](Slot) { return false; })] = entry;
}

void KeyIndex::Resize() {
  const size_t capacity = std::max(kMinCapacity, size_ * 15 / 8);
  for (const Entry& entry : std::exchange(entries_, std::vector<Entry>(capacity))) {
    if (entry.slot != kNoSlot) Place(entry);
  }
}

}  // namespace livegrid::node
