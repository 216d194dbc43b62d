#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <bit>
#include <cstdint>
#include <vector>

#include "common/query/index/match.h"

namespace livegrid {

// Finds the intervals that hold a key, visiting no others.
//
// It is a centred interval tree over all 64-bit numbers, so it needs no balancing: an interval
// lives at the highest bit in which its bounds differ, under the prefix that they share, and only
// nodes that hold something exist.
class IntervalTree {
 public:
  void Add(uint64_t low, uint64_t high, QueryId query);
  void RemoveIf(absl::FunctionRef<bool(QueryId)> remove);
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
        visit(end.query);
      }
    }
  }

 private:
  struct End {
    uint64_t bound = 0;
    QueryId query{};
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
