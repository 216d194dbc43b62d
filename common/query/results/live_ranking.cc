#include "common/query/results/live_ranking.h"

#include <algorithm>

namespace livegrid::results {

LiveRanking::LiveRanking(RowFormat format, MemoryMeter& meter)
    : format_(std::move(format)),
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
  return absl::OkStatus();
}

absl::Status LiveRanking::ApplyOne(const Changes& rows, const Match& match, CellWriter& old_bytes,
                                   CellWriter& new_bytes) {
  const bool was_there = match.kind != EventKind::kAdd;
  const bool is_there = match.kind == EventKind::kAdd || match.kind == EventKind::kUpdate;
  EncodedRow before;
  EncodedRow after;
  if (was_there) {
    before = format_.EncodeSortKey(rows.before, match.row, old_bytes);
    tree_.Prefetch(before.sort_key());
  }
  if (is_there) {
    after = format_.Encode(rows.after, match.row, new_bytes);
    tree_.Prefetch(after.sort_key());
    LG_RETURN_IF_ERROR(format_.CheckSize(after.bytes, rows.after, match.row));
  }

  uint64_t from = kNowhere;
  if (was_there) {
    const RankTree::Cursor place = tree_.Seek(before.sort_key());
    const Row* held = place.row();
    if (held == nullptr || held->sort_key() != before.sort_key()) [[unlikely]] {
      return Internal("a change names a row that the sorted result does not hold");
    }
    if (is_there && held->bytes() == after.bytes) return absl::OkStatus();
    from = place.rank();
    Erase(place, is_there ? EventKind::kFiltered : match.kind);
  }
  const uint64_t to = is_there ? Insert(after) : kNowhere;
  if (std::min(from, to) < reach_) CrossEdges(from, to);
  if (changed_ && !is_there) Explain(before.key(), match.kind);
  if (changed_ && !was_there) Explain(after.key(), EventKind::kFiltered);
  return absl::OkStatus();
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

void LiveRanking::Erase(const RankTree::Cursor& place, EventKind reason) {
  Row* row = tree_.Erase(place);
  if (place.rank() < reach_) {
    for (const OpenWindow& window : windows_) {
      if (window.Holds(place.rank())) window.difference->Leave(row, reason);
    }
  }
  pool_.Release(row);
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
    if (window.begin == window.end) continue;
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
  windows_.push_back({window.offset, window.offset + window.limit, id,
                      std::make_unique<WindowDifference>(pool_, meter_)});
  reach_ = std::max(reach_, windows_.back().end);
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
