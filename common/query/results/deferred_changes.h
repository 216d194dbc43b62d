#pragma once

#include <cstdint>

#include "common/query/results/memory_meter.h"
#include "common/query/results/rank_tree.h"

namespace livegrid::results {

// Changes to a tree that nobody is waiting for. With a thousand results in a process, a change
// finds its tree out of the cache and would wait for a branch, a leaf and a row in turn. Here it is
// appended to a short log, and the loads for the whole log are then started together.
class DeferredChanges {
 public:
  explicit DeferredChanges(MemoryMeter& meter) : log_(Metered<char>(meter)) {}

  // `row` needs only its sort key.
  void Erase(const EncodedRow& row) { Append(row, -1); }
  void Insert(const EncodedRow& row) { Append(row, 1); }

  bool full() const { return used_ >= kFullBytes; }
  // The rows that the tree will gain, or lose.
  int32_t growth() const { return growth_; }

  // Empties the log. False if the tree lacks a row that was to be erased.
  bool ApplyTo(RankTree& tree, RowPool& pool);

 private:
  static constexpr uint32_t kFullBytes = 3 * limits::kKiB;

  void Append(const EncodedRow& row, int32_t growth);
  template <typename Visit>
  void ForEach(Visit visit) const;

  uint32_t used_ = 0;
  int32_t growth_ = 0;
  MeteredVector<char> log_;
};

}  // namespace livegrid::results
