#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "common/query/index/match.h"
#include "common/query/results/deferred_changes.h"
#include "common/query/results/event_batch.h"
#include "common/query/results/live_result.h"
#include "common/query/results/rank_tree.h"
#include "common/query/results/window_difference.h"

namespace livegrid::results {

// Every candidate row in order, and the windows on them. A change moves one row from one rank to
// another, so at most one other row crosses each edge of a window.
//
// The tree is current only up to a fence a few rows past the last window. Beyond it, where most
// changes fall, they are deferred.
class LiveRanking {
 public:
  LiveRanking(RowFormat format, MemoryMeter& meter);

  // The rows have the format's columns.
  absl::Status Apply(const Changes& rows, std::span<const Match> matches);
  void Flush(LiveResult::Emit emit);

  void Open(WindowId id, Window window);
  void Close(WindowId id);
  void Read(WindowId id, EventSink sink);
  uint64_t size() const { return tree_.size() + deferred_.growth(); }

 private:
  // The rank of a row before it is added and after it is removed, or beyond the fence.
  static constexpr uint64_t kNowhere = ~uint64_t{0};
  static constexpr uint64_t kNoFence = ~uint64_t{0};

  struct OpenWindow {
    uint64_t begin = 0;  // Ranks.
    uint64_t end = 0;
    WindowId id{};
    std::unique_ptr<WindowDifference> difference;

    bool Holds(uint64_t rank) const { return rank >= begin && rank < end; }
  };

  absl::Status ApplyOne(const Changes& rows, const Match& match, CellWriter& old_bytes,
                        CellWriter& new_bytes);
  // Each returns the row's rank.
  uint64_t Insert(const EncodedRow& encoded);
  uint64_t Erase(const EncodedRow& encoded, EventKind reason);
  // Applies what was deferred, and puts the fence where the windows now need it.
  void CatchUp();
  // Tells the windows about the rows that made way for one that went from rank `from` to `to`.
  void CrossEdges(uint64_t from, uint64_t to);
  void Explain(std::string_view key, EventKind reason);

  uint64_t reach_ = 0;         // No window holds this rank or a later one.
  uint64_t fence_ = kNoFence;  // Changes to rows with a greater prefix are deferred.
  uint64_t before_fence_ = 0;  // Never more than the rows that are not beyond it.
  bool changed_ = false;
  bool lost_row_ = false;  // A change named a row that is not here.
  DeferredChanges deferred_;
  RowFormat format_;
  RowPool pool_;
  RankTree tree_;
  MeteredVector<OpenWindow> windows_;
  EventBatch batch_;
  MemoryMeter& meter_;
};

}  // namespace livegrid::results
