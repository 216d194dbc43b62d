#include "common/query/results/live_ranking.h"

#include <algorithm>
#include <optional>

namespace livegrid::results {
namespace {

// The rows between the last window and the fence: this many when it is set, and up to twice that.
constexpr uint64_t kMargin = 12;
// The rows that one call of Prepare sorts.
constexpr uint64_t kSliceRows = 16 * 1024;
// A row takes at most this much more in the tree than beyond the fence.
constexpr size_t kSortingBytes = 64;
// No tree has this many rows.
constexpr uint64_t kWholeReach = uint64_t{1} << 32;

uint64_t EndOf(Window window) { return std::min(window.offset + window.limit, kWholeReach); }
bool WasThere(EventKind kind) { return kind != EventKind::kAdd; }
bool IsThere(EventKind kind) { return kind == EventKind::kAdd || kind == EventKind::kUpdate; }

}  // namespace

LiveRanking::LiveRanking(RowFormat format, MemoryMeter& meter)
    : far_(meter),
      pool_(meter),
      tree_(pool_, meter),
      windows_(Metered<OpenWindow>(meter)),
      format_(std::move(format)),
      batch_(format_, meter),
      meter_(meter) {}

absl::Status LiveRanking::Apply(const Changes& rows, std::span<const Match> matches,
                                ChangeMemo* memo) {
  Prefetch(rows, matches, memo);
  Writers writers;
  for (const Match& match : matches) {
    const EncodedChange change = Encode(rows, match, memo, writers);
    if (match.kind == EventKind::kUpdate && change.changes_nothing) continue;
    if (IsThere(match.kind)) {
      LG_RETURN_IF_ERROR(format_.CheckSize(change.after.bytes, rows.after, match.row));
    }
    ApplyOne(match.kind, change);
  }
  return CheckNoneIsLost();
}

absl::Status LiveRanking::CheckNoneIsLost() const {
  if (!lost_row_ && !far_.lost_row()) return absl::OkStatus();
  return Internal("a change names a row that the sorted result does not hold");
}

// With many results in a process, each finds its own memory and the batch's out of the cache.
void LiveRanking::Prefetch(const Changes& rows, std::span<const Match> matches,
                           const ChangeMemo* memo) const {
  far_.Prefetch();
  tree_.PrefetchRoot();
  __builtin_prefetch(windows_.data());
  for (const Match& match : matches) {
    if (memo != nullptr && memo->Prefetch(match.row)) continue;
    for (size_t i = 0; i < rows.after.size(); ++i) {
      const size_t word = size_t{match.row} * rows.after[i].type.width();
      __builtin_prefetch(rows.after[i].words + word);
      __builtin_prefetch(rows.before[i].words + word);
    }
  }
}

EncodedChange LiveRanking::Encode(const Changes& rows, const Match& match, ChangeMemo* memo,
                                  Writers& out) const {
  if (memo != nullptr) {
    const std::optional<EncodedChange> kept = memo->Find(match.row);
    if (kept && !(IsThere(match.kind) && kept->after.bytes.empty())) return *kept;
  }
  EncodedChange change;
  // To another result, the same change may be of another kind.
  if (memo != nullptr || WasThere(match.kind)) {
    change.before = format_.EncodeSortKey(rows.before, match.row, out.before);
  }
  if (IsThere(match.kind)) {
    change.after = format_.Encode(rows.after, match.row, out.after);
    change.changes_nothing = ChangesNothing(rows, match.row);
  }
  if (memo != nullptr) memo->Keep(match.row, change);
  return change;
}

void LiveRanking::ApplyOne(EventKind kind, const EncodedChange& change) {
  // If a row leaves the last window, the next must be at hand.
  if (tree_.size() <= reach_) GrowTree(reach_ + kMargin);
  if (tree_.size() > std::max(reach_, prepared_) + (2 * kMargin)) ShrinkTree();

  const bool is_deleted = !IsThere(kind) && kind != EventKind::kFiltered;
  uint64_t from = kNowhere;
  uint64_t to = kNowhere;
  if (WasThere(kind)) {
    if (far_.Covers(change.before.sort_key())) {
      far_.Erase(change.before.sort_key());
    } else {
      from = Erase(change.before.sort_key(), is_deleted ? kind : EventKind::kFiltered);
    }
  }
  if (IsThere(kind)) {
    if (far_.Covers(change.after.sort_key())) {
      far_.Add(change.after);
    } else {
      to = Insert(change.after);
    }
  }
  if (std::min(from, to) < reach_) CrossEdges(from, to);
  if (is_deleted && changed_) {
    has_deleted_ = true;
    Explain(change.before.key(), kind);
  }
  if (has_deleted_ && !WasThere(kind)) Explain(change.after.key(), EventKind::kFiltered);
}

uint64_t LiveRanking::Insert(const EncodedRow& encoded) {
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

uint64_t LiveRanking::Erase(std::string_view sort_key, EventKind reason) {
  const RankTree::Cursor place = tree_.Seek(sort_key);
  if (!place.IsAt(sort_key)) {
    lost_row_ = true;
    return kNowhere;
  }
  Row* row = tree_.Erase(place);
  if (place.rank() < reach_) {
    for (const OpenWindow& window : windows_) {
      if (window.Holds(place.rank())) window.difference->Leave(row, reason);
    }
  }
  pool_.Release(row);
  return place.rank();
}

void LiveRanking::GrowTree(uint64_t rows) {
  while (tree_.size() < rows && far_.has_fence()) {
    far_.TakeFirst(rows - tree_.size(), [&](const EncodedRow& row) {
      tree_.Insert(tree_.Seek(row.sort_key()), pool_.Make(row));
    });
  }
}

void LiveRanking::ShrinkTree() {
  for (uint64_t i = 0; i < kMargin; ++i) {
    Row* last = tree_.Erase(tree_.SeekRank(tree_.size() - 1));
    far_.AddFirst(last->encoded());
    pool_.Release(last);
  }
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
  has_deleted_ = false;
  for (const OpenWindow& window : windows_) {
    window.difference->Report(batch_, [&](const Changes& rows, std::span<const EventKind> events) {
      emit(window.id, rows, events);
    });
  }
}

absl::StatusOr<bool> LiveRanking::Prepare(Window window) {
  if (const uint64_t needed = std::min(EndOf(window), size()); needed > tree_.size()) {
    LG_RETURN_IF_ERROR(meter_.Check((needed - tree_.size()) * kSortingBytes));
  }
  prepared_ = std::max(prepared_, EndOf(window));
  GrowTree(std::min(EndOf(window) + kMargin, tree_.size() + kSliceRows));
  LG_RETURN_IF_ERROR(CheckNoneIsLost());
  return tree_.size() >= EndOf(window) || !far_.has_fence();
}

void LiveRanking::Open(WindowId id, Window window) {
  meter_.Charge(sizeof(WindowDifference));
  windows_.push_back(
      {window.offset, EndOf(window), id, std::make_unique<WindowDifference>(pool_, meter_)});
  reach_ = std::max(reach_, windows_.back().end);
  if (tree_.size() < reach_) GrowTree(reach_ + kMargin);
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
