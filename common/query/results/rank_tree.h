#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "common/query/results/memory_meter.h"
#include "common/query/results/row_pool.h"
#include "common/query/results/sort_key.h"

namespace livegrid::results {

// Rows in the order of their sort keys, found by key or by rank in O(log n): a B+ tree whose
// branches count the rows below them. Nodes hold the first eight bytes of each key, so a search
// reads a row only to break a tie. Holds fewer than 2^32 rows.
class RankTree {
  struct Node;
  struct Branch;
  // Every node but the root has at least 16 entries.
  static constexpr size_t kMaxLevels = 9;

 public:
  // A place in the tree, valid until the tree changes.
  class Cursor {
   public:
    uint64_t rank() const { return rank_; }
    // Null at the end.
    Row* row() const;
    bool IsAt(std::string_view sort_key) const {
      const Row* held = row();
      return held != nullptr && held->sort_key() == sort_key;
    }

   private:
    friend class RankTree;

    uint64_t rank_;
    std::array<Node*, kMaxLevels> nodes_;  // From the leaf up.
    std::array<uint32_t, kMaxLevels> slots_;
  };

  RankTree(RowPool& pool, MemoryMeter& meter);
  RankTree(const RankTree&) = delete;
  RankTree& operator=(const RankTree&) = delete;
  ~RankTree();

  uint64_t size() const { return size_; }

  // The first row that is not before `sort_key`.
  Cursor Seek(std::string_view sort_key) const;
  // `rank` is less than size().
  Cursor SeekRank(uint64_t rank) const;
  Row* At(uint64_t rank) const { return SeekRank(rank).row(); }
  // Each takes cache misses out of a later Seek.
  void PrefetchRoot() const;
  void PrefetchLeaf(std::string_view sort_key) const;

  // Takes over a reference to `row`, which belongs at `place`.
  void Insert(const Cursor& place, Row* row);
  // Hands over the tree's reference.
  Row* Erase(const Cursor& place);

 private:
  Node* NewNode(size_t level);
  void DeleteNode(Node* node, size_t level);
  void DeleteSubtree(Node* node, size_t level);
  void Split(Branch& parent, uint32_t slot, size_t level);
  void Refill(Branch& parent, uint32_t slot, size_t level);

  Node* root_ = nullptr;
  uint32_t height_ = 0;  // The root's level; leaves are at 0.
  uint32_t size_ = 0;
  RowPool& pool_;
  MemoryMeter& meter_;
};

}  // namespace livegrid::results
