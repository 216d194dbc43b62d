#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <list>
#include <vector>

#include "common/api/node_api.h"
#include "common/base/bytes.h"
#include "common/base/executor.h"
#include "common/data/change_record.h"

namespace livegrid::node {

// What a partition remembers of its writers' recent batches, so that each is applied once and in
// order. Recovery rebuilds it from the records and their times.
class Receipts {
 public:
  // Null if the batch is new and may run; otherwise its outcome, or why it cannot run.
  absl::StatusOr<const WriteOutcome*> Find(const WriteRequest& request, BatchNumber previous) const;
  // `time` never goes back.
  void Add(const Receipt& receipt, Time time);

  void Write(ByteWriter& out) const;
  absl::Status Read(ByteReader& in);

 private:
  struct Writer {
    Time time;                      // Of its latest batch.
    std::vector<Receipt> receipts;  // In order; never empty.
    uint64_t turn = 0;              // Its key in `refused_`.
    size_t refusal_bytes = 0;
  };

  void DropOldest(Writer& writer, size_t count);
  void ForgetOutcomes(Writer& writer);
  void ForgetLongestSilent();

  std::list<Writer> writers_;  // The longest silent first.
  absl::flat_hash_map<WriterId, std::list<Writer>::iterator> by_id_;
  absl::btree_map<uint64_t, Writer*> refused_;  // Those that hold refusals, in the same order.
  uint64_t turns_ = 0;
  size_t count_ = 0;
  size_t refusal_bytes_ = 0;
  Time horizon_;  // No writer that ran after this has been forgotten.
};

}  // namespace livegrid::node
