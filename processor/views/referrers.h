#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <vector>

#include "processor/host/row_set.h"

namespace livegrid::processor {

// A join read backwards: for the hash of a key, the rows of the first input that looked it up,
// whether or not they found it. Keys with one hash share a list, which only costs an evaluation.
// Every call takes constant time, however many rows share a key.
class Referrers {
 public:
  // A row refers to at most one key, so this replaces what it referred to.
  void Link(Slot row, uint64_t hash);
  void Unlink(Slot row);
  void Prefetch(Slot row) const {
    if (row < nodes_.size()) __builtin_prefetch(&nodes_[row]);
  }

  // Each gives kNoSlot at the end. No row may be linked or unlinked during a walk.
  Slot First(uint64_t hash) const;
  Slot Next(Slot row) const { return nodes_[row].next; }

 private:
  static constexpr Slot kUnlinked = kNoSlot - 1;

  struct Node {
    uint64_t hash = 0;
    Slot previous = kUnlinked;  // kNoSlot at the head of a list.
    Slot next = kNoSlot;
  };

  std::vector<Node> nodes_;  // By slot.
  absl::flat_hash_map<uint64_t, Slot> heads_;
};

}  // namespace livegrid::processor
