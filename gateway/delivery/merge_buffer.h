#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "gateway/delivery/delivery.h"

namespace livegrid::gateway {

// Reduces a session's events to their net difference, for each subscription and key. A row is held
// once, as it was at its first event and as it is now, however many subscriptions it concerns; one
// that came and went is not held at all.
//
// A subscription's events must all come here, from when the buffer was last empty.
class MergeBuffer {
 public:
  void Add(const Changes& changes, const Hit& hit);
  // The same in two steps for the hits that are not `every_change`, so that the cache misses can
  // wait until other sessions have had their events. Every other call takes the second step first.
  void Queue(std::shared_ptr<const KeptRows> rows, std::span<const Hit> hits);
  void MergeQueued();
  size_t queued_batches() const { return queued_.size(); }

  void Forget(SubscriptionId subscription);
  // Encodes the net events, and leaves the buffer empty.
  void Drain(Delivery& delivery, DeltaEncoder::Emit emit);
  void Clear();

  bool empty() const { return pending_.empty() && queued_.empty(); }
  size_t bytes() const { return bytes_ + (queued_hits_.size() * sizeof(Hit)); }

 private:
  // Of a table, or of one subscription's window.
  struct Rows {
    std::vector<Column> before;
    std::vector<Column> after;
    std::vector<ColumnIndex> key;
    absl::flat_hash_map<std::string, uint32_t> slots;
    std::vector<uint32_t> uses;  // For each slot, the subscriptions with an event on it.
    std::vector<uint32_t> free;
    std::vector<Hit> hits;  // While draining.
  };
  struct Event {
    bool was_held = false;
    EventKind last = EventKind::kAdd;
  };
  struct Pending {
    const Projection* projection = nullptr;
    Rows* rows = nullptr;
    absl::flat_hash_map<uint32_t, Event> events;  // By slot.
  };

  void Merge(const Changes& changes, const Hit& hit);
  void Prefetch(const Changes& changes, const Hit& hit, bool cells);
  void MakeKey(const Rows& rows, const Changes& changes, uint32_t row);
  Rows& RowsFor(const Changes& changes, const Hit& hit);
  uint32_t Store(Rows& rows, const Changes& changes, uint32_t row);
  void Release(Rows& rows, uint32_t slot);
  void Put(Column& column, uint32_t slot, const ColumnView& source, uint32_t row);

  absl::btree_map<uint64_t, std::unique_ptr<Rows>> rows_;
  absl::flat_hash_map<SubscriptionId, Pending> pending_;
  std::vector<std::pair<std::shared_ptr<const KeptRows>, size_t>> queued_;  // And how many hits.
  std::vector<Hit> queued_hits_;
  std::string key_;
  size_t bytes_ = 0;
};

}  // namespace livegrid::gateway
