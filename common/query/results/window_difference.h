#pragma once

#include <absl/container/flat_hash_set.h>

#include <string_view>

#include "common/query/results/event_batch.h"
#include "common/query/results/memory_meter.h"
#include "common/query/results/row_pool.h"

namespace livegrid::results {

// The net difference in one window since it was last reported. It has an entry only for a key that
// was in the window then or is in it now, so it is bounded by the window whatever happens between.
class WindowDifference {
 public:
  WindowDifference(RowPool& pool, MemoryMeter& meter);
  WindowDifference(const WindowDifference&) = delete;
  WindowDifference& operator=(const WindowDifference&) = delete;
  ~WindowDifference();

  void Enter(Row* row);
  void Leave(Row* row, EventKind reason);
  // For a row that is outside the window now: if it has left since the last report, this is why.
  void Explain(std::string_view key, EventKind reason);

  // Removes come first, then the rest, each in the order of the result.
  void Report(EventBatch& batch, EventSink sink);

 private:
  // One of the rows may be null. They have the same key, which is the entry's.
  struct Entry {
    Row* before = nullptr;
    mutable Row* after = nullptr;
    mutable EventKind reason = EventKind::kFiltered;

    const Row& latest() const { return after != nullptr ? *after : *before; }
  };
  struct ByKey {
    using is_transparent = void;

    static std::string_view KeyOf(std::string_view key) { return key; }
    static std::string_view KeyOf(const Entry& entry) { return entry.latest().key(); }

    size_t operator()(const auto& item) const {
      return absl::Hash<std::string_view>()(KeyOf(item));
    }
    bool operator()(const auto& a, const auto& b) const { return KeyOf(a) == KeyOf(b); }
  };

  void Clear();

  absl::flat_hash_set<Entry, ByKey, ByKey, Metered<Entry>> entries_;
  RowPool& pool_;
};

}  // namespace livegrid::results
