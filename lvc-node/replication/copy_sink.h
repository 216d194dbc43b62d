#pragma once

#include <absl/container/btree_map.h>

#include <memory>

#include "lvc-node/replication/rebuilder.h"

namespace livegrid::node {

// Stores the requests of a primary's CopySource in the place of a follower's log. The replica is
// out of the node's replicas meanwhile, and a copy that is not finished ends as an empty one.
class CopySink {
 public:
  CopySink(const NodeContext& context, const Replicas& replicas, Rebuilder& rebuilder)
      : context_(context), replicas_(replicas), rebuilder_(rebuilder) {}

  bool IsCopying(PartitionId partition) const { return copies_.contains(partition); }

  // The caller has checked that the replica may be replaced.
  void Begin(const CopyRequest& request, Callback<absl::Status> done);
  void Continue(CopyRequest request, Callback<absl::Status> done);
  // This partition's copy, if it has one; or all whose tenures have ended.
  void Abandon(PartitionId partition);
  void AbandonOrphans();

 private:
  struct Copy {
    absl::Status CheckNext(const CopyRequest& request) const;

    CopyRequest last;  // Without its contents.
    Sequence head{};
    bool working = false;
    bool abandoned = false;
    // Used on the helper.
    std::shared_ptr<std::unique_ptr<Journal::CheckpointWriter>> checkpoint =
        std::make_shared<std::unique_ptr<Journal::CheckpointWriter>>();
  };

  // Returns what ends the step.
  Callback<absl::Status> StartStep(PartitionId partition, Callback<absl::Status> done);

  const NodeContext& context_;
  const Replicas& replicas_;
  Rebuilder& rebuilder_;
  absl::btree_map<PartitionId, Copy> copies_;
  Lifetime lifetime_;
};

}  // namespace livegrid::node
