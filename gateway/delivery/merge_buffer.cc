#include "gateway/delivery/merge_buffer.h"

#include <algorithm>
#include <iterator>

namespace livegrid::gateway {
namespace {

// With their shares of the hash tables.
constexpr size_t kSlotBytes = 80;
constexpr size_t kEventBytes = 16;

bool IsHeldAfter(EventKind kind) { return kind == EventKind::kAdd || kind == EventKind::kUpdate; }

// The key of a group, or of a view's row, may be NULL.
void AppendKeyCell(const ColumnView& column, uint32_t row, std::string& key) {
  key += column.IsNull(row) ? '\0' : '\1';
  if (!column.IsNull(row)) EncodeKey({&column, 1}, row, key);
}

// The subscriptions to a table see one history of each row. Each window sees its own.
uint64_t SourceOf(const Changes& changes, const Hit& hit) {
  return hit.projection->of_result ? (uint64_t{1} << 32) | Raw(hit.subscription)
                                   : Raw(changes.table);
}

}  // namespace

MergeBuffer::Rows& MergeBuffer::RowsFor(const Changes& changes, const Hit& hit) {
  std::unique_ptr<Rows>& rows = rows_[SourceOf(changes, hit)];
  if (rows) return *rows;
  rows = std::make_unique<Rows>();
  for (const ColumnView& column : changes.after) rows->after.emplace_back(column.type);
  rows->before = rows->after;
  for (const auto& field : hit.projection->key) rows->key.push_back(field->reads.front());
  return *rows;
}

void MergeBuffer::Add(const Changes& changes, const Hit& hit) {
  if (!queued_.empty()) MergeQueued();
  Merge(changes, hit);
}

void MergeBuffer::Queue(std::shared_ptr<const KeptRows> rows, std::span<const Hit> hits) {
  const size_t before = queued_hits_.size();
  std::ranges::remove_copy_if(hits, std::back_inserter(queued_hits_), &Hit::every_change);
  queued_.emplace_back(std::move(rows), queued_hits_.size() - before);
}

// Three passes, so that the cache misses of each overlap.
void MergeBuffer::MergeQueued() {
  const auto for_each_hit = [&](auto visit) {
    std::span<const Hit> hits = queued_hits_;
    for (const auto& [rows, count] : queued_) {
      for (const Hit& hit : hits.first(count)) visit(rows->changes, hit);
      hits = hits.subspan(count);
    }
  };
  for_each_hit([&](const Changes& changes, const Hit& hit) { Prefetch(changes, hit, false); });
  for_each_hit([&](const Changes& changes, const Hit& hit) { Prefetch(changes, hit, true); });
  for_each_hit([&](const Changes& changes, const Hit& hit) { Merge(changes, hit); });
  queued_.clear();
  queued_hits_.clear();
}

// First the row's place in the hash table, and then its `cells`.
void MergeBuffer::Prefetch(const Changes& changes, const Hit& hit, bool cells) {
  const auto pending = pending_.find(hit.subscription);
  if (pending == pending_.end()) return;
  const Rows& rows = *pending->second.rows;
  MakeKey(rows, changes, hit.row);
  if (!cells) return rows.slots.prefetch(key_);
  const auto found = rows.slots.find(key_);
  if (found == rows.slots.end()) return;
  pending->second.events.prefetch(found->second);
  for (const Column& column : rows.after) {
    __builtin_prefetch(column.view().words + (size_t{found->second} * column.type().width()));
  }
}

void MergeBuffer::MakeKey(const Rows& rows, const Changes& changes, uint32_t row) {
  key_.clear();
  for (const ColumnIndex column : rows.key) AppendKeyCell(changes.after[column], row, key_);
}

void MergeBuffer::Merge(const Changes& changes, const Hit& hit) {
  Pending& pending = pending_[hit.subscription];
  if (pending.rows == nullptr) pending = {hit.projection, &RowsFor(changes, hit)};
  const uint32_t slot = Store(*pending.rows, changes, hit.row);

  const auto [entry, is_new] = pending.events.try_emplace(slot);
  Event& event = entry->second;
  if (is_new) {
    event.was_held = hit.kind != EventKind::kAdd;
    ++pending.rows->uses[slot];
    bytes_ += kEventBytes;
  }
  event.last = hit.kind;
  if (event.was_held || IsHeldAfter(event.last)) return;
  pending.events.erase(entry);
  Release(*pending.rows, slot);
}

uint32_t MergeBuffer::Store(Rows& rows, const Changes& changes, uint32_t row) {
  MakeKey(rows, changes, row);
  const auto [entry, is_new] = rows.slots.try_emplace(key_);
  uint32_t& slot = entry->second;
  if (is_new && rows.free.empty()) {
    slot = static_cast<uint32_t>(rows.uses.size());
    rows.uses.push_back(0);
    bytes_ += kSlotBytes + key_.size();
  } else if (is_new) {
    slot = rows.free.back();
    rows.free.pop_back();
  }
  for (size_t column = 0; column < rows.after.size(); ++column) {
    if (is_new) Put(rows.before[column], slot, changes.before[column], row);
    Put(rows.after[column], slot, changes.after[column], row);
  }
  return slot;
}

void MergeBuffer::Put(Column& column, uint32_t slot, const ColumnView& source, uint32_t row) {
  bytes_ -= column.bytes();
  if (slot == column.size()) {
    column.Append(source, row);
  } else {
    column.Set(slot, source, row);
  }
  bytes_ += column.bytes();
}

void MergeBuffer::Release(Rows& rows, uint32_t slot) {
  bytes_ -= kEventBytes;
  if (--rows.uses[slot] > 0) return;
  key_.clear();
  for (const ColumnIndex column : rows.key) AppendKeyCell(rows.after[column].view(), slot, key_);
  rows.slots.erase(key_);
  rows.free.push_back(slot);
}

void MergeBuffer::Forget(SubscriptionId subscription) {
  MergeQueued();
  const auto found = pending_.find(subscription);
  if (found == pending_.end()) return;
  for (const auto& [slot, event] : found->second.events) Release(*found->second.rows, slot);
  pending_.erase(found);
}

void MergeBuffer::Drain(Delivery& delivery, DeltaEncoder::Emit emit) {
  MergeQueued();
  for (const auto& [subscription, pending] : pending_) {
    for (const auto& [slot, event] : pending.events) {
      const EventKind if_held = event.was_held ? EventKind::kUpdate : EventKind::kAdd;
      pending.rows->hits.push_back(
          {pending.projection, subscription, slot, IsHeldAfter(event.last) ? if_held : event.last});
    }
  }
  for (const auto& [source, rows] : rows_) {
    std::ranges::sort(rows->hits, {},
                      [](const Hit& hit) { return std::pair(hit.row, hit.subscription); });
    const std::vector kinds(rows->uses.size(), ChangeKind::kUpdate);
    delivery.Encode(
        {.kinds = kinds, .after = ViewsOf(rows->after), .before = ViewsOf(rows->before)},
        rows->hits, emit);
  }
  Clear();
}

void MergeBuffer::Clear() {
  queued_.clear();
  queued_hits_.clear();
  rows_.clear();
  pending_.clear();
  bytes_ = 0;
}

}  // namespace livegrid::gateway
