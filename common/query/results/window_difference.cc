#include "common/query/results/window_difference.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "common/query/results/sort_key.h"

namespace livegrid::results {

WindowDifference::WindowDifference(RowPool& pool, MemoryMeter& meter)
    : entries_(Metered<Entry>(meter)), pool_(pool) {}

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
  struct Place {
    bool stays;
    uint64_t prefix;
    const Entry* entry;
  };
  absl::InlinedVector<Place, 64> order;
  for (const Entry& entry : entries_) {
    order.push_back({entry.after != nullptr, PrefixOf(entry.latest().sort_key()), &entry});
  }
  std::ranges::sort(order, [](const Place& a, const Place& b) {
    if (a.stays != b.stays) return b.stays;
    if (a.prefix != b.prefix) return a.prefix < b.prefix;
    return a.entry->latest().sort_key() < b.entry->latest().sort_key();
  });
  for (const Place& place : order) {
    const auto& [before, after, reason] = *place.entry;
    if (after == nullptr) {
      batch.Add(reason, before->bytes(), sink);
    } else if (before == nullptr) {
      batch.Add(EventKind::kAdd, after->bytes(), sink);
    } else if (before->bytes() != after->bytes()) {
      batch.AddUpdate(before->bytes(), after->bytes(), sink);
    }
  }
  batch.Send(sink);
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
