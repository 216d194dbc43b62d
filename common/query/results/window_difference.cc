#include "common/query/results/window_difference.h"

#include <algorithm>
#include <utility>

namespace livegrid::results {

WindowDifference::WindowDifference(RowPool& pool, MemoryMeter& meter)
    : entries_(Metered<Entry>(meter)), sorted_(Metered<Entry>(meter)), pool_(pool) {}

WindowDifference::~WindowDifference() { Clear(); }

void WindowDifference::Enter(Row* row) {
  entries_.insert(Entry{.after = row->Share()}).first->after = row;
}

void WindowDifference::Leave(Row* row, EventKind reason) {
  const auto [entry, is_new] = entries_.insert(Entry{.before = row});
  entry->reason = reason;
  if (is_new) {
    row->Share();
    return;
  }
  Row* entered = entry->after;
  if (entry->before == nullptr) {
    entries_.erase(entry);
  } else {
    entry->after = nullptr;
  }
  pool_.Release(entered);
}

void WindowDifference::Explain(std::string_view key, EventKind reason) {
  if (entries_.empty()) return;
  if (const auto entry = entries_.find(key); entry != entries_.end()) entry->reason = reason;
}

void WindowDifference::Report(EventBatch& batch, EventSink sink) {
  if (entries_.empty()) return;
  for (const Entry& entry : entries_) sorted_.push_back(entry);
  std::ranges::sort(sorted_, {}, [](const Entry& entry) {
    return std::pair(entry.after != nullptr, entry.latest().sort_key());
  });
  for (const auto& [before, after, reason] : sorted_) {
    if (after == nullptr) {
      batch.Add(reason, before->bytes(), sink);
    } else if (before == nullptr) {
      batch.Add(EventKind::kAdd, after->bytes(), sink);
    } else if (before->bytes() != after->bytes()) {
      batch.AddUpdate(before->bytes(), after->bytes(), sink);
    }
  }
  batch.Send(sink);
  sorted_.clear();
  ShrinkIfSparse(sorted_);
  Clear();
}

void WindowDifference::Clear() {
  for (const Entry& entry : entries_) {
    pool_.Release(entry.before);
    pool_.Release(entry.after);
  }
  entries_.clear();
}

}  // namespace livegrid::results
