#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace livegrid::sdk::detail {

inline constexpr uint32_t kNone = UINT32_MAX;

inline uint64_t Mix(uint64_t word) {
  const __uint128_t product = __uint128_t{word} * 0x9e37'79b9'7f4a'7c15;
  return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
}

// Finds the ids of items that are kept elsewhere, by their hashes. It probes linearly, and erasing
// closes the gap, so churn leaves nothing behind.
class HashIndex {
 public:
  struct Entry {
    uint32_t hash = 0;
    uint32_t id = kNone;
  };

  // The entry lasts until the next Insert or Erase.
  template <class Matches>
  Entry* Find(uint64_t hash, Matches matches) {
    for (size_t place = hash & mask();; place = (place + 1) & mask()) {
      Entry& entry = entries_[place];
      if (entry.id == kNone) return nullptr;
      if (entry.hash == static_cast<uint32_t>(hash) && matches(entry.id)) return &entry;
    }
  }
  Entry* EntryOf(uint64_t hash, uint32_t id) {
    return Find(hash, [id](uint32_t other) { return other == id; });
  }

  void Insert(uint64_t hash, uint32_t id) {
    if (++size_ * 2 > entries_.size()) {
      for (const Entry entry : std::exchange(entries_, std::vector<Entry>(entries_.size() * 2))) {
        if (entry.id != kNone) Place(entry);
      }
    }
    Place({static_cast<uint32_t>(hash), id});
  }

  void Erase(const Entry* entry) {
    auto gap = static_cast<size_t>(entry - entries_.data());
    for (size_t place = (gap + 1) & mask(); entries_[place].id != kNone;
         place = (place + 1) & mask()) {
      const size_t from_home = (place - entries_[place].hash) & mask();
      if (from_home >= ((place - gap) & mask())) {
        entries_[std::exchange(gap, place)] = entries_[place];
      }
    }
    entries_[gap] = {};
    --size_;
  }

 private:
  size_t mask() const { return entries_.size() - 1; }

  void Place(Entry entry) {
    size_t place = entry.hash & mask();
    while (entries_[place].id != kNone) place = (place + 1) & mask();
    entries_[place] = entry;
  }

  std::vector<Entry> entries_ = std::vector<Entry>(16);
  size_t size_ = 0;
};

// Items with small ids that stay the same. A freed item is handed out again as it was left.
template <class Item>
class Pool {
 public:
  uint32_t Take() {
    if (free_.empty()) {
      items_.emplace_back();
      return static_cast<uint32_t>(items_.size() - 1);
    }
    const uint32_t id = free_.back();
    free_.pop_back();
    return id;
  }
  void Free(uint32_t id) { free_.push_back(id); }
  Item& operator[](uint32_t id) { return items_[id]; }

 private:
  std::vector<Item> items_;
  std::vector<uint32_t> free_;
};

}  // namespace livegrid::sdk::detail
