#include <array>
#include <bit>

#include "common/query/index/box_tree.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/query/index/box_search.cc"
// clang-format off
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace livegrid::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Node = BoxTree::Node;
using Point = BoxTree::Point;
using Bounds = std::array<uint64_t, Node::kSlots>;

// A bit for each slot whose bounds leave `key` out.
HWY_INLINE uint32_t Outside(const Bounds& low, const Bounds& high, uint64_t key) {
  const hn::CappedTag<uint64_t, 8> tag;
  const auto keys = hn::Set(tag, key);
  uint32_t outside = 0;
  HWY_UNROLL(4)
  for (size_t i = 0; i < Node::kSlots; i += hn::Lanes(tag)) {
    const auto mask =
        hn::Or(hn::Lt(keys, hn::LoadU(tag, &low[i])), hn::Lt(hn::LoadU(tag, &high[i]), keys));
    std::array<uint8_t, 8> bits{};
    hn::StoreMaskBits(tag, mask, bits.data());
    outside |= uint32_t{bits[0]} << i;
  }
  return outside;
}

HWY_INLINE uint32_t Holding(const Node& node, const Point* point) {
  if (point == nullptr) return 0;
  uint32_t outside = Outside(node.low, node.high, point->key);
  if (node.children.empty()) outside |= Outside(node.across_low, node.across_high, point->across);
  return ~outside & ((1U << node.size) - 1);
}

void SearchBoxes(const Node& node, const Point* one, const Point* other, uint32_t row,
                 std::vector<Proposal>& out) {
  const uint32_t with_one = Holding(node, one);
  const uint32_t with_other = Holding(node, other);
  for (uint32_t slots = with_one | with_other; slots != 0; slots &= slots - 1) {
    const int at = std::countr_zero(slots);
    if (node.children.empty()) {
      out.push_back({row, node.queries[at]});
    } else {
      SearchBoxes(*node.children[at], ((with_one >> at) & 1) != 0 ? one : nullptr,
                  ((with_other >> at) & 1) != 0 ? other : nullptr, row, out);
    }
  }
}

}  // namespace
}  // namespace livegrid::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace livegrid {

HWY_EXPORT(SearchBoxes);

void BoxTree::Find(const Point* one, const Point* other, uint32_t row,
                   std::vector<Proposal>& out) const {
  if (root_) HWY_DYNAMIC_DISPATCH(SearchBoxes)(*root_, one, other, row, out);
}

}  // namespace livegrid
#endif
