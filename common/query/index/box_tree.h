#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "common/query/index/proposal.h"

namespace livegrid {

// An interval of keys, and perhaps another across it. All bounds are inclusive.
struct Box {
  uint64_t low = 0;
  uint64_t high = 0;
  uint64_t across_low = 0;
  uint64_t across_high = std::numeric_limits<uint64_t>::max();

  auto operator<=>(const Box&) const = default;
};

// A set of queries' boxes, which finds those that hold a point.
//
// It is a B+ tree in order of lower bound, whose branches know how far each child reaches. So a
// search enters only subtrees that have an interval with the key in it, and one more path; and it
// tests all of a node's slots with a few vector instructions.
class BoxTree {
 public:
  struct Point {
    uint64_t key = 0;
    uint64_t across = 0;
  };
  // In a branch, only `low` and `high` count: the extremes of each child.
  struct Node {
    static constexpr uint32_t kSlots = 16;

    uint32_t size = 0;
    std::vector<std::unique_ptr<Node>> children;  // None in a leaf.
    std::array<uint64_t, kSlots> low{};
    std::array<uint64_t, kSlots> high{};
    std::array<QueryId, kSlots> queries{};
    std::array<uint64_t, kSlots> across_low{};
    std::array<uint64_t, kSlots> across_high{};
  };

  void Add(const Box& box, QueryId query);
  // It need not be there.
  void Remove(const Box& box, QueryId query);
  bool empty() const { return !root_; }

  // Proposes `row` once for each box that holds either point. A point may be null.
  void Find(const Point* one, const Point* other, uint32_t row, std::vector<Proposal>& out) const;

 private:
  std::unique_ptr<Node> root_;
};

}  // namespace livegrid
