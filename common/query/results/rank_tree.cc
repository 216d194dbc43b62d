#include "common/query/results/rank_tree.h"

#include <algorithm>
#include <utility>

namespace livegrid::results {
namespace {

// A node splits when it fills, so between calls it has a free slot.
constexpr uint32_t kSlots = 64;
constexpr uint32_t kMinSlots = 16;
constexpr uint64_t kNoPrefix = ~uint64_t{0};

}  // namespace

// In a leaf the entries are the rows. In a branch, each is the last row under that child.
struct RankTree::Node {
  Node() { prefixes.fill(kNoPrefix); }

  // How many entries have a smaller prefix. No branch depends on the data.
  uint32_t CountBelow(uint64_t prefix) const {
    uint32_t first = 0;
    for (uint32_t i = 7; i < kSlots - 1; i += 8) first += prefixes[i] < prefix ? 8 : 0;
    uint32_t count = first;
    for (uint32_t i = 0; i < 7; ++i) count += prefixes[first + i] < prefix ? 1 : 0;
    return count;
  }

  uint32_t LowerBound(uint64_t prefix, std::string_view key) const {
    const uint32_t first = CountBelow(prefix);
    // No key is a prefix of another, so a short one ties only with itself.
    if (prefixes[first] != prefix || key.size() <= sizeof prefix) return first;
    uint32_t end = first;
    while (end < size && prefixes[end] == prefix) ++end;
    const auto is_before = [&](const Row* row) { return row->sort_key() < key; };
    return static_cast<uint32_t>(
        std::partition_point(rows.begin() + first, rows.begin() + end, is_before) - rows.begin());
  }

  void Prefetch() const {
    const auto* bytes = reinterpret_cast<const char*>(this);
    for (size_t offset = 0; offset < sizeof(Node); offset += 64) __builtin_prefetch(bytes + offset);
  }

  uint32_t size = 0;
  std::array<uint64_t, kSlots> prefixes;  // kNoPrefix past `size`.
  std::array<Row*, kSlots> rows;
};

struct RankTree::Branch : Node {
  // Calls `visit` with each pair of arrays that two nodes of one level have.
  template <typename Visit>
  static void ForEachArray(Node& a, Node& b, size_t level, Visit visit) {
    visit(a.prefixes.data(), b.prefixes.data());
    visit(a.rows.data(), b.rows.data());
    if (level == 0) return;
    visit(static_cast<Branch&>(a).counts.data(), static_cast<Branch&>(b).counts.data());
    visit(static_cast<Branch&>(a).children.data(), static_cast<Branch&>(b).children.data());
  }

  static void OpenGap(Node& node, size_t level, uint32_t slot, uint32_t count) {
    ForEachArray(node, node, level, [&](auto* items, auto*) {
      std::copy_backward(items + slot, items + node.size, items + node.size + count);
    });
    node.size += count;
  }

  static void CloseGap(Node& node, size_t level, uint32_t slot, uint32_t count) {
    ForEachArray(node, node, level, [&](auto* items, auto*) {
      std::copy(items + slot + count, items + node.size, items + slot);
    });
    node.size -= count;
    std::fill_n(node.prefixes.begin() + node.size, count, kNoPrefix);
  }

  // Moves entries between two neighbours, until the left one has `left_size`.
  static void Balance(Node& left, Node& right, size_t level, uint32_t left_size) {
    const auto move = [&](Node& from, uint32_t first, uint32_t count, Node& to, uint32_t slot) {
      OpenGap(to, level, slot, count);
      ForEachArray(from, to, level, [&](auto* source, auto* target) {
        std::copy_n(source + first, count, target + slot);
      });
      CloseGap(from, level, first, count);
    };
    if (left.size > left_size) {
      move(left, left_size, left.size - left_size, right, 0);
    } else if (left.size < left_size) {
      move(right, 0, left_size - left.size, left, left.size);
    }
  }

  uint32_t RowsBefore(uint32_t slot) const {
    uint32_t total = 0;
    for (uint32_t i = 0; i < kSlots; ++i) total += counts[i] & (i < slot ? ~0U : 0U);
    return total;
  }

  void CopyLastRow(uint32_t slot) {
    const Node& child = *children[slot];
    prefixes[slot] = child.prefixes[child.size - 1];
    rows[slot] = child.rows[child.size - 1];
  }

  void Describe(uint32_t slot, size_t child_level) {
    CopyLastRow(slot);
    const Node& child = *children[slot];
    counts[slot] =
        child_level == 0 ? child.size : static_cast<const Branch&>(child).RowsBefore(child.size);
  }

  std::array<uint32_t, kSlots> counts{};
  std::array<Node*, kSlots> children;
};

Row* RankTree::Cursor::row() const {
  return slots_[0] < nodes_[0]->size ? nodes_[0]->rows[slots_[0]] : nullptr;
}

RankTree::RankTree(RowPool& pool, MemoryMeter& meter) : pool_(pool), meter_(meter) {
  root_ = NewNode(0);
}

RankTree::~RankTree() { DeleteSubtree(root_, height_); }

RankTree::Node* RankTree::NewNode(size_t level) {
  meter_.Charge(level == 0 ? sizeof(Node) : sizeof(Branch));
  return level == 0 ? new Node : new Branch;
}

void RankTree::DeleteNode(Node* node, size_t level) {
  meter_.Refund(level == 0 ? sizeof(Node) : sizeof(Branch));
  if (level == 0) {
    delete node;
  } else {
    delete static_cast<Branch*>(node);
  }
}

void RankTree::DeleteSubtree(Node* node, size_t level) {
  for (uint32_t slot = 0; slot < node->size; ++slot) {
    if (level == 0) {
      pool_.Release(node->rows[slot]);
    } else {
      DeleteSubtree(static_cast<Branch*>(node)->children[slot], level - 1);
    }
  }
  DeleteNode(node, level);
}

RankTree::Cursor RankTree::Seek(std::string_view sort_key) const {
  const uint64_t prefix = PrefixOf(sort_key);
  Cursor cursor;
  cursor.rank_ = 0;
  Node* node = root_;
  for (size_t level = height_; level > 0; --level) {
    const auto& branch = *static_cast<Branch*>(node);
    const uint32_t slot = std::min(branch.LowerBound(prefix, sort_key), branch.size - 1);
    cursor.nodes_[level] = std::exchange(node, branch.children[slot]);
    cursor.slots_[level] = slot;
    cursor.rank_ += branch.RowsBefore(slot);
  }
  cursor.nodes_[0] = node;
  cursor.slots_[0] = node->LowerBound(prefix, sort_key);
  cursor.rank_ += cursor.slots_[0];
  return cursor;
}

RankTree::Cursor RankTree::SeekRank(uint64_t rank) const {
  Cursor cursor;
  cursor.rank_ = rank;
  Node* node = root_;
  for (size_t level = height_; level > 0; --level) {
    const auto& branch = *static_cast<Branch*>(node);
    uint32_t slot = 0;
    while (rank >= branch.counts[slot]) rank -= branch.counts[slot++];
    cursor.nodes_[level] = std::exchange(node, branch.children[slot]);
    cursor.slots_[level] = slot;
  }
  cursor.nodes_[0] = node;
  cursor.slots_[0] = static_cast<uint32_t>(rank);
  return cursor;
}

void RankTree::PrefetchRoot() const { root_->Prefetch(); }

void RankTree::PrefetchLeaf(std::string_view sort_key) const {
  const uint64_t prefix = PrefixOf(sort_key);
  const Node* node = root_;
  for (size_t level = height_; level > 0; --level) {
    const uint32_t slot = std::min(node->CountBelow(prefix), node->size - 1);
    node = static_cast<const Branch*>(node)->children[slot];
  }
  node->Prefetch();
}

void RankTree::Insert(const Cursor& place, Row* row) {
  ++size_;
  Node& leaf = *place.nodes_[0];
  Branch::OpenGap(leaf, 0, place.slots_[0], 1);
  leaf.prefixes[place.slots_[0]] = PrefixOf(row->sort_key());
  leaf.rows[place.slots_[0]] = row;

  const bool is_last = place.rank_ + 1 == size_;
  for (size_t level = 1; level <= height_; ++level) {
    auto& branch = *static_cast<Branch*>(place.nodes_[level]);
    const uint32_t slot = place.slots_[level];
    ++branch.counts[slot];
    if (is_last) branch.CopyLastRow(slot);
    if (place.nodes_[level - 1]->size == kSlots) Split(branch, slot, level - 1);
  }
  if (root_->size == kSlots) {
    auto& top = *static_cast<Branch*>(NewNode(height_ + 1));
    top.size = 1;
    top.children[0] = std::exchange(root_, &top);
    Split(top, 0, height_++);
  }
}

Row* RankTree::Erase(const Cursor& place) {
  --size_;
  Node& leaf = *place.nodes_[0];
  Row* row = leaf.rows[place.slots_[0]];
  Branch::CloseGap(leaf, 0, place.slots_[0], 1);

  const bool ended_leaf = place.slots_[0] == leaf.size;
  for (size_t level = 1; level <= height_; ++level) {
    auto& branch = *static_cast<Branch*>(place.nodes_[level]);
    const uint32_t slot = place.slots_[level];
    --branch.counts[slot];
    if (ended_leaf) branch.CopyLastRow(slot);
    if (place.nodes_[level - 1]->size < kMinSlots) Refill(branch, slot, level - 1);
  }
  if (height_ > 0 && root_->size == 1) {
    DeleteNode(std::exchange(root_, static_cast<Branch*>(root_)->children[0]), height_--);
  }
  return row;
}

void RankTree::Split(Branch& parent, uint32_t slot, size_t level) {
  Branch::OpenGap(parent, level + 1, slot + 1, 1);
  parent.children[slot + 1] = NewNode(level);
  Branch::Balance(*parent.children[slot], *parent.children[slot + 1], level, kSlots / 2);
  parent.Describe(slot, level);
  parent.Describe(slot + 1, level);
}

// Merges a child that is too small with a neighbour, or evens the two out.
void RankTree::Refill(Branch& parent, uint32_t slot, size_t level) {
  const uint32_t first = slot == 0 ? 0 : slot - 1;
  Node& left = *parent.children[first];
  Node& right = *parent.children[first + 1];
  const uint32_t both = left.size + right.size;
  const bool merge = both <= kSlots - kMinSlots;
  Branch::Balance(left, right, level, merge ? both : both / 2);
  parent.Describe(first, level);
  if (merge) {
    DeleteNode(&right, level);
    Branch::CloseGap(parent, level + 1, first + 1, 1);
  } else {
    parent.Describe(first + 1, level);
  }
}

}  // namespace livegrid::results
