#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "common/api/bus.h"
#include "common/base/sliding_vector.h"
#include "common/data/change_record.h"
#include "common/data/position.h"

namespace livegrid::gateway {

// What the bus has brought: how far each partition is known to be committed, and a bounded ring of
// recent records. The ring has holes where the bus lost something; a LogCursor fills them from the
// journal, just as it does for records that have left the ring.
class ChangeFeed {
 public:
  // The ring holds `ring_bytes` and the latest publication.
  ChangeFeed(Position origin, size_t ring_bytes);

  void Receive(const Publication& publication);
  void Hear(const Position& committed);

  const Position& heads() const { return heads_; }
  // The first record held that is after `after`, or null. Valid until the next Receive.
  const ChangeRecord* FirstAfter(PartitionId partition, Sequence after) const;
  // What a reader at `position` has ahead of it; the whole ring's size if some of that has left it.
  size_t BytesAfter(const Position& position) const;

 private:
  struct Entry {
    ChangeRecord record;
    uint64_t bytes_before = 0;  // Of all this partition's earlier records.
  };
  struct Ring {
    SlidingVector<Entry> entries;
    uint64_t bytes_received = 0;
    Sequence evicted{};
  };

  const Entry* Find(PartitionId partition, Sequence after) const;

  Position heads_;
  size_t ring_bytes_;
  size_t bytes_ = 0;
  std::vector<Ring> rings_;
  SlidingVector<PartitionId> arrivals_;
};

}  // namespace livegrid::gateway
