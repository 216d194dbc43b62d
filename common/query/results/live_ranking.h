#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "common/query/index/match.h"
#include "common/query/results/event_batch.h"
#include "common/query/results/live_result.h"
#include "common/query/results/rank_tree.h"
#include "common/query/results/window_difference.h"

namespace livegrid::results {

// Every candidate row in order, and the windows on them. A change moves one row from one rank to
// another, so at most one other row crosses each edge of a window.
class LiveRanking {
 public:
  LiveRanking(RowFormat format, MemoryMeter& meter);

  // The rows have the format's columns.
  absl::Status Apply(const Changes& rows, std::span<const Match> matches);
  void Flush(LiveResult::Emit emit);

  void Open(WindowId id, Window window);
  void Close(WindowId id);
  void Read(WindowId id, EventSink sink);
  uint64_t size() const { return tree_.size(); }

 private:
  // The rank of a row before it is added and after it is removed.
  static constexpr uint64_t kNowhere = ~uint64_t{0};

  struct OpenWindow {
    uint64_t begin = 0;  // Ranks.
    uint64_t end = 0;
    WindowId id{};
    std::unique_ptr<WindowDifference> difference;

    bool Holds(uint64_t rank) const { return rank >= begin && rank < end; }
  };

  absl::Status ApplyOne(const Changes& rows, const Match& match, CellWriter& old_bytes,
                        CellWriter& new_bytes);
  // Returns the row's rank.
  uint64_t Insert(const EncodedRow& encoded);
  void Erase(const RankTree::Cursor& place, EventKind reason);
  // Tells the windows about the rows that made way for one that went from rank `from` to `to`.
  void CrossEdges(uint64_t from, uint64_t to);
  void Explain(std::string_view key, EventKind reason);

  uint64_t reach_ = 0;  // No window holds this rank or a later one.
  bool changed_ = false;
  RowFormat format_;
  RowPool pool_;
  RankTree tree_;
  MeteredVector<OpenWindow> windows_;
  EventBatch batch_;
  MemoryMeter& meter_;
};

}  // namespace livegrid::results
