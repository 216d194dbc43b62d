#pragma once

#include <cstdint>

#include "common/query/results/aggregate.h"
#include "common/query/results/memory_meter.h"

namespace livegrid::results {

// From the hash of a group's key to its number, by open addressing. It keeps the hashes, so that
// neither growing nor removing reads a key, and it leaves no tombstones.
class GroupIndex {
 public:
  static constexpr GroupNumber kNone = ~GroupNumber{0};

  explicit GroupIndex(MemoryMeter& meter)
      : slots_(kLeastSlots, Metered<Slot>(meter)), hashes_(Metered<uint32_t>(meter)) {}

  GroupNumber size() const { return static_cast<GroupNumber>(hashes_.size()); }

  void Prefetch(uint32_t hash) const { __builtin_prefetch(&slots_[hash & mask()]); }
  // The first group with this hash that `is_wanted`, or kNone.
  template <typename IsWanted>
  GroupNumber Find(uint32_t hash, IsWanted is_wanted) const {
    for (size_t place = hash & mask();; place = (place + 1) & mask()) {
      const Slot slot = slots_[place];
      if (slot.group == kNone || (slot.hash == hash && is_wanted(slot.group))) return slot.group;
    }
  }

  // The new group has the next number.
  GroupNumber Add(uint32_t hash);
  // The last group takes the number.
  void Remove(GroupNumber group);

 private:
  static constexpr size_t kLeastSlots = 8;

  struct Slot {
    uint32_t hash = 0;
    GroupNumber group = kNone;
  };

  size_t mask() const { return slots_.size() - 1; }
  // The first slot from the hash's own on that has `group`, which may be kNone.
  size_t PlaceOf(uint32_t hash, GroupNumber group) const;
  void Rebuild(size_t slots);

  MeteredVector<Slot> slots_;       // A power of two, and at most half of them in use.
  MeteredVector<uint32_t> hashes_;  // By group.
};

}  // namespace livegrid::results
