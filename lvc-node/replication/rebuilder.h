#pragma once

#include <absl/container/btree_map.h>

#include <memory>

#include "lvc-node/commit/commit_pipeline.h"

namespace livegrid::node {

// Rewrites a follower's log: cuts it short, empties it, or replaces it with a copy. The replica is
// out of the node's replicas meanwhile, and nothing here blocks the loop.
class Rebuilder {
 public:
  // `put_back` gets each replica when it is ready, or the error that leaves the node unfit to go
  // on.
  using PutBack = Callback<absl::StatusOr<std::unique_ptr<Replica>>>;

  Rebuilder(const NodeContext& context, Replicas& replicas, CommitPipeline& pipeline,
            PutBack put_back);

  // Drops the records after `last`, which is not before the commit mark. `done` runs once the
  // replica is back.
  void Truncate(PartitionId partition, Sequence last, Task done);
  void Wipe(PartitionId partition);

  bool IsCopying(PartitionId partition) const { return copies_.contains(partition); }
  // The caller has checked that the replica may be replaced.
  void BeginCopy(const CopyRequest& request, Callback<absl::Status> done);
  void ContinueCopy(CopyRequest request, Callback<absl::Status> done);
  // A copy that is under way ends as an empty replica: this one, or those whose tenures have ended.
  void AbandonCopy(PartitionId partition);
  void AbandonOrphanedCopies();

 private:
  struct Copy {
    CopyRequest last;  // Without its contents.
    Sequence head{};
    bool working = false;
    bool abandoned = false;
    // Used on the helper.
    std::shared_ptr<std::unique_ptr<Journal::CheckpointWriter>> checkpoint =
        std::make_shared<std::unique_ptr<Journal::CheckpointWriter>>();
  };

  void Reset(PartitionId partition, Sequence after, Task done);
  void Reload(PartitionId partition, Task done);
  static absl::Status CheckStep(const Copy& copy, const CopyRequest& request);
  Callback<absl::Status> StartStep(PartitionId partition, Callback<absl::Status> done);
  void OnHelper(absl::AnyInvocable<absl::Status()> work, Callback<absl::Status> done) const;

  const NodeContext& context_;
  Replicas& replicas_;
  CommitPipeline& pipeline_;
  PutBack put_back_;
  absl::btree_map<PartitionId, Copy> copies_;
  Lifetime lifetime_;
};

}  // namespace livegrid::node
