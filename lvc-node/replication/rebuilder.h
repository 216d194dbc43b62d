#pragma once

#include <memory>

#include "lvc-node/commit/commit_pipeline.h"

namespace livegrid::node {

// Cuts a follower's log short, or empties it. The replica is out of the node's replicas meanwhile,
// and nothing here blocks the loop.
class Rebuilder {
 public:
  // Gets each replica when it is ready, or the error that leaves the node unfit to go on.
  using PutBack = Callback<absl::StatusOr<std::unique_ptr<Replica>>>;

  Rebuilder(const NodeContext& context, Replicas& replicas, CommitPipeline& pipeline,
            PutBack put_back);

  // Drops the records after `last`, which is not before the commit mark. `done` runs once the
  // replica is back.
  void Truncate(PartitionId partition, Sequence last, Task done);
  void Wipe(PartitionId partition);

  // The two halves of Wipe, for a caller that fills the journal in between. See Journal::Reset.
  void Reset(PartitionId partition, Sequence after, Task done);
  void Reload(PartitionId partition, Task done);

 private:
  const NodeContext& context_;
  Replicas& replicas_;
  CommitPipeline& pipeline_;
  PutBack put_back_;
  Lifetime lifetime_;
};

}  // namespace livegrid::node
