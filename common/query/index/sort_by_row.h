#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <vector>

#include "common/query/lanes.h"

namespace livegrid {

// A stable counting sort of items whose rows are within a tile from `first`.
template <typename Item>
void SortByRow(uint32_t first, std::vector<Item>& items, std::vector<Item>& spare) {
  if (std::ranges::is_sorted(items, {}, &Item::row)) return;
  std::array<uint32_t, kTileLanes> starts{};
  for (const Item& item : items) ++starts[item.row - first];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), uint32_t{0});
  spare.resize(items.size());
  for (const Item& item : items) spare[starts[item.row - first]++] = item;
  items.swap(spare);
}

}  // namespace livegrid
