#pragma once

#include <memory>

#include "lvc-node/membership.h"
#include "lvc-node/placement/steward.h"
#include "lvc-node/reads/read_service.h"
#include "lvc-node/replication/copy_sink.h"
#include "lvc-node/replication/rebuilder.h"
#include "lvc-node/replication/receiver.h"
#include "lvc-node/replication/replicator.h"

namespace livegrid::node {

// All that a node does because it has peers, and that `serve` does without: it replicates, follows,
// changes the map, hands over before it stops, and halts when it is unfit to go on.
class ClusterRole {
 public:
  // `context.cluster` is set.
  ClusterRole(const NodeContext& context, Replicas& replicas, CommitPipeline& pipeline,
              Membership& membership, const ReadService& reads);

  Replicator& replicator() { return replicator_; }
  Steward& steward() { return steward_; }
  // Null once it has halted.
  ReplicaApi* receiver() { return halted_.ok() ? &receiver_ : nullptr; }
  // Whether the replica is missing only until it has been read from the disk again.
  bool IsReloading(PartitionId id) const {
    return replicas_.Find(id) == nullptr && !copies_.IsCopying(id);
  }

  // Call when the replicas have taken the roles of a new map.
  void OnRolesChanged();
  // Every limits::kHeartbeatInterval.
  void Beat();

  // These two are as in Node.
  absl::Status Readiness();
  void Leave(Task done);
  // Steps down everywhere, gives up the lease and changes nothing more. Only the first call counts.
  void Halt(const absl::Status& cause);

 private:
  void PutBack(absl::StatusOr<std::unique_ptr<Replica>> replica);
  bool MayExit() const;

  const NodeContext& context_;
  Replicas& replicas_;
  CommitPipeline& pipeline_;
  Membership& membership_;
  const ReadService& reads_;
  Replicator replicator_;
  Rebuilder rebuilder_;
  CopySink copies_;
  Receiver receiver_;
  Steward steward_;

  bool rejoined_ = false;
  Time leaving_since_;
  Task on_left_;
  absl::Status halted_;
};

}  // namespace livegrid::node
