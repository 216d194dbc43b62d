#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <vector>

#include "common/query/results/row_format.h"

namespace livegrid::results {

// A change as a sorted result takes it.
struct EncodedChange {
  EncodedRow before;  // Only its sort key.
  EncodedRow after;   // Empty if no one has needed it.
  bool changes_nothing = false;
};

// The changes of one batch as they were last encoded, so that of the results that one concerns only
// the first has to gather and encode it. Serves all the results of a thread, in a fixed budget.
class ChangeMemo {
 public:
  // What the next calls are about. Batches are numbered from 1. Results of one `family` take the
  // same columns of a batch and have the same format.
  void Select(uint64_t batch, const void* family) {
    if (batch != batch_) Begin(batch);
    family_ = family;
  }

  // Starts to load what Find will read. False if that is nothing.
  bool Prefetch(uint32_t row) const {
    if (!Has(row)) return false;
    __builtin_prefetch(&bytes_[slots_[row].offset]);
    __builtin_prefetch(&bytes_[slots_[row].offset] + 64);
    return true;
  }
  // Valid until the next Keep.
  std::optional<EncodedChange> Find(uint32_t row) const {
    if (!Has(row)) return std::nullopt;
    const char* next = &bytes_[slots_[row].offset];
    Header header;
    std::memcpy(&header, next, sizeof header);
    next += sizeof header;
    return EncodedChange{
        {{next, header.before_size}, header.before_key_begin, header.before_size},
        {{next + header.before_size, header.size}, header.key_begin, header.key_end},
        header.changes_nothing};
  }
  // Does nothing if the change is large or the budget is spent.
  void Keep(uint32_t row, const EncodedChange& change);

 private:
  // The bytes of the two rows follow.
  struct Header {
    uint16_t before_size;
    uint16_t before_key_begin;
    uint16_t size;
    uint16_t key_begin;
    uint16_t key_end;
    bool changes_nothing;
  };
  struct Slot {
    const void* family = nullptr;
    uint32_t offset = 0;
  };

  bool Has(uint32_t row) const { return row < slots_.size() && slots_[row].family == family_; }
  void Begin(uint64_t batch);

  uint64_t batch_ = 0;
  const void* family_ = nullptr;
  std::vector<Slot> slots_;  // By row.
  std::vector<char> bytes_;
  uint32_t used_ = 0;
};

}  // namespace livegrid::results
