#pragma once

#include <absl/container/btree_set.h>

#include <cstddef>

#include "lvc-node/commit/commit_pipeline.h"
#include "lvc-node/node_context.h"

namespace livegrid::node {

// Removes the rows whose TTL has run out, the longest overdue first, a slice in each turn of the
// loop. It sleeps until the next row may be due, and like a writer waits while the pipeline is
// full.
class Expirer {
 public:
  Expirer(const NodeContext& context, const Replicas& replicas, CommitPipeline& pipeline);

  // Call when rows may have been added, or a partition has come to take writes.
  void SetAlarm();
  // Call after admitting a write. While rows are overdue, each write pays for removing more than it
  // adds, so that no rate of writes can outrun expiry.
  void KeepPaceWith(size_t operations) {
    if (behind_) Expire(2 * operations);
  }

 private:
  void Turn();
  void Expire(size_t most_rows);
  // Of the partitions that take writes, the one that may have a row due first; null if none has a
  // row that expires.
  Partition* FirstDue() const;

  const NodeContext& context_;
  const Replicas& replicas_;
  CommitPipeline& pipeline_;
  bool behind_ = false;
  Time last_turn_;
  absl::btree_set<Time> alarms_;  // An executor's timer cannot be cancelled, so none is set twice.
  Trigger next_turn_;
  Lifetime lifetime_;
};

}  // namespace livegrid::node
