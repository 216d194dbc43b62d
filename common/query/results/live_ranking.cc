#include "common/query/results/live_ranking.h"

#include <algorithm>

namespace livegrid::results {
namespace {

// The rows between the last window and the fence, when it is set.
constexpr uint64_t kMargin = 8;
// No tree has this many rows.
constexpr uint64_t kWholeReach = uint64_t{1} << 32;

}  // namespace

LiveRanking::LiveRanking(RowFormat format, MemoryMeter& meter)
    : deferred_(meter),
      format_(std::move(format)),
      pool_(meter),
      tree_(pool_, meter),
      windows_(Metered<OpenWindow>(meter)),
      batch_(format_, meter),
      meter_(meter) {}

absl::Status LiveRanking::Apply(const Changes& rows, std::span<const Match> matches) {
  CellWriter old_bytes;
  CellWriter new_bytes;
  for (const Match& match : matches) {
    LG_RETURN_IF_ERROR(ApplyOne(rows, match, old_bytes, new_bytes));
  }
  if (lost_row_) return Internal("a change names a row that the sorted result does not hold");
  return absl::OkStatus();
}

absl::Status LiveRanking::ApplyOne(const Changes& rows, const Match& match, CellWriter& old_bytes,
                                   CellWriter& new_bytes) {
  if (match.kind == EventKind::kUpdate && ChangesNothing(rows, match.row)) return absl::OkStatus();
  const bool fence_too_near = fence_ != kNoFence && before_fence_ <= reach_;
  if (deferred_.full() || fence_too_near || before_fence_ > reach_ + (2 * kMargin)) CatchUp();

  const bool was_there = match.kind != EventKind::kAdd;
  const bool is_there = match.kind == EventKind::kAdd || match.kind == EventKind::kUpdate;
  EncodedRow before;
  EncodedRow after;
  if (was_there) before = format_.EncodeSortKey(rows.before, match.row, old_bytes);
  if (is_there) {
    after = format_.Encode(rows.after, match.row, new_bytes);
    LG_RETURN_IF_ERROR(format_.CheckSize(after.bytes, rows.after, match.row));
  }
  const EventKind reason = is_there ? EventKind::kFiltered : match.kind;
  const uint64_t from = was_there ? Erase(before, reason) : kNowhere;
  const uint64_t to = is_there ? Insert(after) : kNowhere;
  if (std::min(from, to) < reach_) CrossEdges(from, to);
  if (changed_ && !is_there) Explain(before.key(), match.kind);
  if (changed_ && !was_there) Explain(after.key(), EventKind::kFiltered);
  return absl::OkStatus();
}

uint64_t LiveRanking::Insert(const EncodedRow& encoded) {
  if (PrefixOf(encoded.sort_key()) > fence_) {
    deferred_.Insert(encoded);
    return kNowhere;
  }
  ++before_fence_;
  tree_.PrefetchLeaf(encoded.sort_key());
  const RankTree::Cursor place = tree_.Seek(encoded.sort_key());
  Row* row = pool_.Make(encoded);
  tree_.Insert(place, row);
  if (place.rank() < reach_) {
    for (const OpenWindow& window : windows_) {
      if (window.Holds(place.rank())) window.difference->Enter(row);
    }
  }
  return place.rank();
}

uint64_t LiveRanking::Erase(const EncodedRow& encoded, EventKind reason) {
  if (PrefixOf(encoded.sort_key()) > fence_) {
    deferred_.Erase(encoded);
    return kNowhere;
  }
  tree_.PrefetchLeaf(encoded.sort_key());
  const RankTree::Cursor place = tree_.Seek(encoded.sort_key());
  if (!place.IsAt(encoded.sort_key())) {
    lost_row_ = true;
    return kNowhere;
  }
  if (before_fence_ > 0) --before_fence_;
  Row* row = tree_.Erase(place);
  if (place.rank() < reach_) {
    for (const OpenWindow& window : windows_) {
      if (window.Holds(place.rank())) window.difference->Leave(row, reason);
    }
  }
  pool_.Release(row);
  return place.rank();
}

void LiveRanking::CatchUp() {
  if (!deferred_.ApplyTo(tree_, pool_)) lost_row_ = true;
  before_fence_ = std::min(reach_ + kMargin, tree_.size());
  fence_ =
      before_fence_ == tree_.size() ? kNoFence : PrefixOf(tree_.At(before_fence_ - 1)->sort_key());
}

void LiveRanking::CrossEdges(uint64_t from, uint64_t to) {
  changed_ = true;
  // The rows between the two ranks have all moved by one: forwards, if the row went back.
  const bool forwards = from < to;
  const auto crosser = [&](uint64_t edge) -> Row* {
    if ((from < edge) == (to < edge)) return nullptr;
    const uint64_t rank = forwards ? edge - 1 : edge;
    return rank < tree_.size() ? tree_.At(rank) : nullptr;
  };
  for (const OpenWindow& window : windows_) {
    if (window.begin >= window.end) continue;
    if (Row* row = crosser(forwards ? window.begin : window.end)) {
      window.difference->Leave(row, EventKind::kFiltered);
    }
    if (Row* row = crosser(forwards ? window.end : window.begin)) window.difference->Enter(row);
  }
}

void LiveRanking::Explain(std::string_view key, EventKind reason) {
  for (const OpenWindow& window : windows_) window.difference->Explain(key, reason);
}

void LiveRanking::Flush(LiveResult::Emit emit) {
  if (!changed_) return;
  changed_ = false;
  for (const OpenWindow& window : windows_) {
    window.difference->Report(batch_, [&](const Changes& rows, std::span<const EventKind> events) {
      emit(window.id, rows, events);
    });
  }
}

void LiveRanking::Open(WindowId id, Window window) {
  meter_.Charge(sizeof(WindowDifference));
  windows_.push_back({window.offset, std::min(window.offset + window.limit, kWholeReach), id,
                      std::make_unique<WindowDifference>(pool_, meter_)});
  reach_ = std::max(reach_, windows_.back().end);
  CatchUp();
}

void LiveRanking::Close(WindowId id) {
  if (std::erase_if(windows_, [&](const OpenWindow& window) { return window.id == id; }) != 0) {
    meter_.Refund(sizeof(WindowDifference));
  }
  ShrinkIfSparse(windows_);
  reach_ = 0;
  for (const OpenWindow& window : windows_) reach_ = std::max(reach_, window.end);
}

void LiveRanking::Read(WindowId id, EventSink sink) {
  const auto window = std::ranges::find(windows_, id, &OpenWindow::id);
  Require(window != windows_.end(), "a window that is not open was read");
  const uint64_t end = std::min(window->end, tree_.size());
  for (uint64_t rank = window->begin; rank < end; ++rank) {
    batch_.Add(EventKind::kAdd, tree_.At(rank)->bytes(), sink);
  }
  batch_.Send(sink);
}

}  // namespace livegrid::results
