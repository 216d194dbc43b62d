#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace livegrid::node {

// A row's place in its table.
using Slot = uint32_t;
inline constexpr Slot kNoSlot = ~Slot{0};

// From key hashes to slots, by linear probing. It holds no keys, only 32 bits of each hash, so it
// costs 10 to 15 bytes a row and resizes without touching the table.
class KeyIndex {
 public:
  void Prefetch(uint64_t hash) const { __builtin_prefetch(&entries_[Home(Tag(hash))]); }

  // The first slot with this hash for which `has_key` is true, or kNoSlot.
  template <typename HasKey>
  Slot Find(uint64_t hash, HasKey has_key) const {
    return entries_[Probe(Tag(hash), has_key)].slot;
  }

  void Insert(uint64_t hash, Slot slot);
  void Erase(uint64_t hash, Slot slot);
  void Move(uint64_t hash, Slot from, Slot to);

  size_t bytes() const { return entries_.size() * sizeof(Entry); }

 private:
  struct Entry {
    uint32_t tag = 0;
    Slot slot = kNoSlot;
  };
  static constexpr size_t kMinCapacity = 16;

  static uint32_t Tag(uint64_t hash) { return static_cast<uint32_t>(hash >> 32); }
  size_t Home(uint32_t tag) const { return (tag * entries_.size()) >> 32; }
  size_t After(size_t place) const { return place + 1 == entries_.size() ? 0 : place + 1; }

  // Stops at the accepted entry or at an empty one.
  template <typename Accept>
  size_t Probe(uint32_t tag, Accept accept) const {
    for (size_t place = Home(tag);; place = After(place)) {
      const Entry& entry = entries_[place];
      if (entry.slot == kNoSlot || (entry.tag == tag && accept(entry.slot))) return place;
    }
  }
  void Place(Entry entry);
  void Resize();

  std::vector<Entry> entries_ = std::vector<Entry>(kMinCapacity);
  size_t size_ = 0;
};

}  // namespace livegrid::node
