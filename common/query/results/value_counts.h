#pragma once

#include <absl/container/btree_map.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "common/query/results/memory_meter.h"

namespace livegrid::results {

// A sorted multiset of encoded cells. It takes no memory of its own while it is empty.
class ValueCounts {
 public:
  explicit ValueCounts(MemoryMeter& meter) : counts_(Less(), Metered<Entry>(meter)) {}

  bool empty() const { return counts_.empty(); }
  std::string_view first() const { return counts_.begin()->first; }
  void EraseFirst() { counts_.erase(counts_.begin()); }

  // Each returns how many times the value is then held. Remove returns nothing if it was not.
  uint64_t Add(std::string_view value) {
    auto place = counts_.lower_bound(value);
    if (place == counts_.end() || place->first != value) {
      place = counts_.emplace_hint(place, MeteredString(value, counts_.get_allocator()), 0);
    }
    return ++place->second;
  }
  std::optional<uint64_t> Remove(std::string_view value) {
    const auto place = counts_.find(value);
    if (place == counts_.end()) return std::nullopt;
    const uint64_t left = --place->second;
    if (left == 0) counts_.erase(place);
    return left;
  }

 private:
  using Entry = std::pair<const MeteredString, uint64_t>;
  struct Less {
    using is_transparent = void;
    bool operator()(std::string_view a, std::string_view b) const { return a < b; }
  };

  absl::btree_map<MeteredString, uint64_t, Less, Metered<Entry>> counts_;
};

}  // namespace livegrid::results
