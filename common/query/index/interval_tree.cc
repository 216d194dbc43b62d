#include "common/query/index/interval_tree.h"

#include <algorithm>

namespace livegrid {

void IntervalTree::Add(uint64_t low, uint64_t high, QueryId query) {
  const uint64_t level = std::bit_floor((low ^ high) | 1);
  const uint64_t centre = CentreOf(low, level);
  const auto insert = [&](std::vector<End>& ends, uint64_t bound) {
    ends.insert(std::ranges::upper_bound(ends, bound, {}, &End::bound), {bound, query});
  };
  // A single number lies on one side of its centre; any longer interval reaches both.
  Node& node = nodes_[centre];
  if (low < centre) insert(node.lows, low);
  if (high >= centre) insert(node.highs, ~high);
  levels_ |= level;
}

void IntervalTree::RemoveIf(absl::FunctionRef<bool(QueryId)> remove) {
  levels_ = 0;
  for (auto next = nodes_.begin(); next != nodes_.end();) {
    const auto entry = next++;
    auto& [centre, node] = *entry;
    std::erase_if(node.lows, [&](const End& end) { return remove(end.query); });
    std::erase_if(node.highs, [&](const End& end) { return remove(end.query); });
    if (node.lows.empty() && node.highs.empty()) {
      nodes_.erase(entry);
    } else {
      levels_ |= centre & -centre;
    }
  }
}

}  // namespace livegrid
