#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "common/base/ids.h"

namespace livegrid {

// A commit point of one partition.
struct PartitionMark {
  PartitionId partition{};
  Sequence sequence{};

  bool operator==(const PartitionMark&) const = default;
};

// A commit point of every partition: a snapshot's cut, a barrier, how far a session has come.
struct Position {
  using Sequences = absl::InlinedVector<Sequence, 16>;

  HistoryId history{};
  Sequences sequences;

  Sequence& operator[](PartitionId partition) { return sequences[Raw(partition)]; }
  Sequence operator[](PartitionId partition) const { return sequences[Raw(partition)]; }

  // Whether this is at or past `other` in every partition.
  bool Covers(const Position& other) const {
    return history == other.history &&
           std::ranges::equal(sequences, other.sequences, std::greater_equal());
  }

  bool operator==(const Position&) const = default;
};

}  // namespace livegrid
