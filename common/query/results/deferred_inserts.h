#pragma once

#include <cstdint>

#include "common/query/results/memory_meter.h"
#include "common/query/results/rank_tree.h"

namespace livegrid::results {

// Rows on their way into a large tree, where each would wait for its leaf to reach the cache. Here
// it is appended to a short log, and the loads for the whole log are then started together.
class DeferredInserts {
 public:
  explicit DeferredInserts(MemoryMeter& meter) : log_(Metered<char>(meter)) {}

  void Insert(const EncodedRow& row);
  bool full() const { return used_ >= kFullBytes; }
  uint32_t size() const { return size_; }

  // Empties the log.
  void ApplyTo(RankTree& tree, RowPool& pool);

 private:
  static constexpr uint32_t kFullBytes = 3 * limits::kKiB;

  template <typename Visit>
  void ForEach(Visit visit) const;

  uint32_t used_ = 0;
  uint32_t size_ = 0;
  MeteredVector<char> log_;
};

}  // namespace livegrid::results
