#include "common/query/index/box_tree.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace livegrid {
namespace {

using Node = BoxTree::Node;
using NodePtr = std::unique_ptr<Node>;

// Neighbours merge well short of full, so that no run of changes splits and merges by turns.
constexpr uint32_t kMergedSlots = Node::kSlots * 3 / 4;

struct Slot {
  Box box;
  QueryId query{};

  auto operator<=>(const Slot&) const = default;
};

Slot Get(const Node& node, uint32_t at) {
  return {{node.low[at], node.high[at], node.across_low[at], node.across_high[at]},
          node.queries[at]};
}

void Set(Node& node, uint32_t at, const Slot& slot) {
  node.low[at] = slot.box.low;
  node.high[at] = slot.box.high;
  node.across_low[at] = slot.box.across_low;
  node.across_high[at] = slot.box.across_high;
  node.queries[at] = slot.query;
}

void InsertSlot(Node& node, uint32_t at, const Slot& slot) {
  for (uint32_t i = node.size++; i > at; --i) Set(node, i, Get(node, i - 1));
  Set(node, at, slot);
}

void EraseSlot(Node& node, uint32_t at) {
  for (--node.size; at < node.size; ++at) Set(node, at, Get(node, at + 1));
}

Slot Extent(const Node& node) {
  return {{node.low[0], *std::max_element(node.high.begin(), node.high.begin() + node.size)}};
}

void Refresh(Node& branch, uint32_t at) {
  const Box extent = Extent(*branch.children[at]).box;
  branch.low[at] = extent.low;
  branch.high[at] = extent.high;
}

void InsertChild(Node& branch, uint32_t at, NodePtr child) {
  InsertSlot(branch, at, Extent(*child));
  branch.children.insert(branch.children.begin() + at, std::move(child));
}

void EraseChild(Node& branch, uint32_t at) {
  EraseSlot(branch, at);
  branch.children.erase(branch.children.begin() + at);
}

// Moves the slots from `first` on to the end of `to`.
void MoveSlots(Node& from, uint32_t first, Node& to) {
  for (uint32_t i = first; i < from.size; ++i) Set(to, to.size++, Get(from, i));
  from.size = first;
  if (from.children.empty()) return;
  std::move(from.children.begin() + first, from.children.end(), std::back_inserter(to.children));
  from.children.resize(first);
}

Slot Least(const Node& node, uint32_t at) {
  return node.children.empty() ? Get(node, at) : Least(*node.children[at], 0);
}

// How many of the node's slots begin at or before `slot`.
uint32_t Rank(const Node& node, const Slot& slot) {
  uint32_t first = 0;
  for (uint32_t end = node.size; first < end;) {
    const uint32_t at = (first + end) / 2;
    if (node.low[at] != slot.box.low ? node.low[at] < slot.box.low : Least(node, at) <= slot) {
      first = at + 1;
    } else {
      end = at;
    }
  }
  return first;
}

// Returns the upper half of the node if it has had to split.
NodePtr Insert(Node& node, const Slot& slot) {
  const uint32_t rank = Rank(node, slot);
  if (node.children.empty()) {
    if (rank == 0 || Get(node, rank - 1) != slot) InsertSlot(node, rank, slot);
  } else {
    const uint32_t at = std::max(rank, 1U) - 1;
    NodePtr upper = Insert(*node.children[at], slot);
    Refresh(node, at);
    if (upper) InsertChild(node, at + 1, std::move(upper));
  }
  if (node.size < Node::kSlots) return nullptr;
  auto upper = std::make_unique<Node>();
  MoveSlots(node, Node::kSlots / 2, *upper);
  return upper;
}

void MergeIfSparse(Node& branch, uint32_t left) {
  if (left + 1 >= branch.size) return;
  Node& right = *branch.children[left + 1];
  if (branch.children[left]->size + right.size > kMergedSlots) return;
  MoveSlots(right, 0, *branch.children[left]);
  EraseChild(branch, left + 1);
  Refresh(branch, left);
}

void Erase(Node& node, const Slot& slot) {
  const uint32_t rank = Rank(node, slot);
  if (rank == 0) return;
  const uint32_t at = rank - 1;
  if (node.children.empty()) {
    if (Get(node, at) == slot) EraseSlot(node, at);
    return;
  }
  Erase(*node.children[at], slot);
  if (node.children[at]->size == 0) return EraseChild(node, at);
  Refresh(node, at);
  MergeIfSparse(node, at);
  if (at > 0) MergeIfSparse(node, at - 1);
}

}  // namespace

void BoxTree::Add(const Box& box, QueryId query) {
  if (!root_) root_ = std::make_unique<Node>();
  NodePtr upper = Insert(*root_, {box, query});
  if (!upper) return;
  NodePtr lower = std::exchange(root_, std::make_unique<Node>());
  InsertChild(*root_, 0, std::move(lower));
  InsertChild(*root_, 1, std::move(upper));
}

void BoxTree::Remove(const Box& box, QueryId query) {
  if (!root_) return;
  Erase(*root_, {box, query});
  while (root_->children.size() == 1) root_ = NodePtr(std::move(root_->children.front()));
  if (root_->size == 0) root_.reset();
}

}  // namespace livegrid
