#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "common/query/index/match.h"
#include "common/query/results/change_memo.h"
#include "common/query/results/event_batch.h"
#include "common/query/results/far_rows.h"
#include "common/query/results/live_result.h"
#include "common/query/results/rank_tree.h"
#include "common/query/results/window_difference.h"

namespace livegrid::results {

// Every candidate row, and the windows on their order. A change moves one row from one rank to
// another, so at most one other row crosses each edge of a window.
//
// Rows are sorted only up to a fence a little past the last window. Beyond it, where most changes
// fall, they are merely kept.
class LiveRanking {
 public:
  LiveRanking(RowFormat format, MemoryMeter& meter);

  // The rows have the format's columns. `memo` may be null.
  absl::Status Apply(const Changes& rows, std::span<const Match> matches, ChangeMemo* memo);
  void Flush(LiveResult::Emit emit);

  // As in LiveResult.
  absl::StatusOr<bool> Prepare(Window window);
  void StopPreparing() { prepared_ = 0; }
  void Open(WindowId id, Window window);
  void Close(WindowId id);
  void Read(WindowId id, EventSink sink);
  uint64_t size() const { return tree_.size() + far_.size(); }

 private:
  // The rank of a row before it is added and after it is removed, or beyond the fence.
  static constexpr uint64_t kNowhere = ~uint64_t{0};

  struct OpenWindow {
    uint64_t begin = 0;  // Ranks.
    uint64_t end = 0;
    WindowId id{};
    std::unique_ptr<WindowDifference> difference;

    bool Holds(uint64_t rank) const { return rank >= begin && rank < end; }
  };
  struct Writers {
    CellWriter before;
    CellWriter after;
  };

  void Prefetch(const Changes& rows, std::span<const Match> matches, const ChangeMemo* memo) const;
  EncodedChange Encode(const Changes& rows, const Match& match, ChangeMemo* memo,
                       Writers& out) const;
  void ApplyOne(EventKind kind, const EncodedChange& change);
  // For rows before the fence. Each returns the rank.
  uint64_t Insert(const EncodedRow& encoded);
  uint64_t Erase(std::string_view sort_key, EventKind reason);
  // Tells the windows about the rows that made way for one that went from rank `from` to `to`.
  void CrossEdges(uint64_t from, uint64_t to);
  void Explain(std::string_view key, EventKind reason);

  // Each moves the fence: until the tree has so many rows or all of them, or by a few rows.
  void GrowTree(uint64_t rows);
  void ShrinkTree();
  absl::Status CheckNoneIsLost() const;

  uint64_t reach_ = 0;     // No window holds this rank or a later one.
  uint64_t prepared_ = 0;  // The same, for windows that are about to be opened.
  // Since the last flush.
  bool changed_ = false;
  bool has_deleted_ = false;  // A window may have been given a reason other than kFiltered.
  bool lost_row_ = false;     // A change named a row that is not in the tree.
  FarRows far_;
  RowPool pool_;
  RankTree tree_;  // Has all ranks below `reach_`.
  MeteredVector<OpenWindow> windows_;
  RowFormat format_;
  EventBatch batch_;
  MemoryMeter& meter_;
};

}  // namespace livegrid::results
