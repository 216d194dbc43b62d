#include "gateway/feed/change_feed.h"

#include <algorithm>

namespace livegrid::gateway {
namespace {

size_t Footprint(const ChangeRecord& record) { return record.bytes().size() + (2 * sizeof record); }

}  // namespace

ChangeFeed::ChangeFeed(Position origin, size_t ring_bytes)
    : heads_(std::move(origin)), ring_bytes_(ring_bytes), rings_(heads_.sequences.size()) {}

void ChangeFeed::Receive(const Publication& publication) {
  for (; bytes_ > ring_bytes_; arrivals_.pop_front()) {
    Ring& ring = rings_[Raw(arrivals_.front())];
    bytes_ -= Footprint(ring.entries.front().record);
    ring.evicted = ring.entries.front().record.sequence();
    ring.entries.pop_front();
  }
  for (const ChangeRecord& record : publication.records) {
    Ring& ring = rings_[Raw(record.partition())];
    const Sequence last =
        ring.entries.empty() ? ring.evicted : ring.entries.back().record.sequence();
    if (record.sequence() <= last) continue;
    ring.entries.push_back({record, ring.bytes_received});
    ring.bytes_received += record.bytes().size();
    bytes_ += Footprint(record);
    arrivals_.push_back(record.partition());
    heads_[record.partition()] = std::max(heads_[record.partition()], record.sequence());
  }
  for (const auto& [partition, head] : publication.heads) {
    heads_[partition] = std::max(heads_[partition], head);
  }
}

void ChangeFeed::Hear(const Position& committed) {
  std::ranges::transform(heads_.sequences, committed.sequences, heads_.sequences.begin(),
                         [](Sequence a, Sequence b) { return std::max(a, b); });
}

const ChangeFeed::Entry* ChangeFeed::Find(PartitionId partition, Sequence after) const {
  const std::span entries = rings_[Raw(partition)].entries.all();
  if (entries.empty() || entries.back().record.sequence() <= after) return nullptr;
  // Counting back from the newest lands on the record, or before it if there are holes.
  const uint64_t ahead = Raw(entries.back().record.sequence()) - Raw(after);
  const auto first =
      entries.end() - static_cast<ptrdiff_t>(std::min<uint64_t>(ahead, entries.size()));
  if (first->record.sequence() > after) return &*first;
  return &*std::ranges::upper_bound(first, entries.end(), after, {},
                                    [](const Entry& entry) { return entry.record.sequence(); });
}

const ChangeRecord* ChangeFeed::FirstAfter(PartitionId partition, Sequence after) const {
  const Entry* entry = Find(partition, after);
  return entry == nullptr ? nullptr : &entry->record;
}

size_t ChangeFeed::BytesAfter(const Position& position) const {
  size_t bytes = 0;
  for (PartitionId id{}; Raw(id) < rings_.size(); id = Next(id)) {
    const Ring& ring = rings_[Raw(id)];
    if (position[id] < ring.evicted) return std::max(bytes_, ring_bytes_);
    if (const Entry* entry = Find(id, position[id])) {
      bytes += ring.bytes_received - entry->bytes_before;
    }
  }
  return bytes;
}

}  // namespace livegrid::gateway
