#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace livegrid {

// Finds the intervals that hold a key, visiting no others.
//
// It is a centred interval tree over all 64-bit numbers, so it needs no balancing: an interval
// lives at the highest bit in which its bounds differ, under the prefix that they share, and only
// nodes that hold something exist.
template <typename Item>
class IntervalTree {
 public:
  void Add(uint64_t low, uint64_t high, const Item& item) {
    const uint64_t level = std::bit_floor((low ^ high) | 1);
    const uint64_t centre = CentreOf(low, level);
    const auto insert = [&](std::vector<End>& ends, uint64_t bound) {
      ends.insert(std::ranges::upper_bound(ends, bound, {}, &End::bound), {bound, item});
    };
    // A single number lies on one side of its centre; any longer interval reaches both.
    Node& node = nodes_[centre];
    if (low < centre) insert(node.lows, low);
    if (high >= centre) insert(node.highs, ~high);
    levels_ |= level;
  }

  template <typename Remove>
  void RemoveIf(Remove remove) {
    levels_ = 0;
    for (auto next = nodes_.begin(); next != nodes_.end();) {
      const auto entry = next++;
      auto& [centre, node] = *entry;
      std::erase_if(node.lows, [&](const End& end) { return remove(end.item); });
      std::erase_if(node.highs, [&](const End& end) { return remove(end.item); });
      if (node.lows.empty() && node.highs.empty()) {
        nodes_.erase(entry);
      } else {
        levels_ |= centre & -centre;
      }
    }
  }

  bool empty() const { return nodes_.empty(); }

  template <typename Visit>
  void Stab(uint64_t key, Visit visit) const {
    for (uint64_t levels = levels_; levels != 0; levels &= levels - 1) {
      const uint64_t centre = CentreOf(key, levels & -levels);
      const auto node = nodes_.find(centre);
      if (node == nodes_.end()) continue;
      const bool below = key < centre;
      const uint64_t reach = below ? key : ~key;
      for (const End& end : below ? node->second.lows : node->second.highs) {
        if (end.bound > reach) break;
        visit(end.item);
      }
    }
  }

 private:
  struct End {
    uint64_t bound = 0;
    Item item{};
  };
  // Both in rising order, the upper bounds inverted, so the ends furthest out come first.
  struct Node {
    std::vector<End> lows;
    std::vector<End> highs;
  };

  static uint64_t CentreOf(uint64_t key, uint64_t level) { return (key & ~(level - 1)) | level; }

  absl::flat_hash_map<uint64_t, Node> nodes_;  // By centre.
  uint64_t levels_ = 0;                        // A bit for each level that has a node.
};

}  // namespace livegrid
