// An lvc-node, from the inside out:
//
//   store/        one table's rows in one partition
//   partition/    the state machine: it executes writes into records, and applies records
//   replica/      a partition on this node: the end of its log, and its role
//   commit/       records to the journal and the bus; checkpoints and trimming
//   writes/       what is executed when: admission and expiry
//   reads/        scans, the log and heads
//   replication/  a primary's side of its followers, and a follower's side of its primaries
//   placement/    changes to the cluster map: joining, failover, planning, moves
//
// A write goes from the WriteQueue into its partitions' open records. The CommitPipeline seals
// those and has them synced, while the Replicator sends them to the followers. Once all have them,
// it publishes the records and releases the answer, which each partition's Leadership has held.
#pragma once

#include <memory>
#include <vector>

#include "common/api/replica_api.h"
#include "lvc-node/commit/checkpointer.h"
#include "lvc-node/commit/commit_pipeline.h"
#include "lvc-node/map_waiters.h"
#include "lvc-node/membership.h"
#include "lvc-node/node_context.h"
#include "lvc-node/node_gauges.h"
#include "lvc-node/reads/read_service.h"
#include "lvc-node/writes/expirer.h"
#include "lvc-node/writes/write_queue.h"

namespace livegrid::node {

class ClusterRole;

// The replicas that the cluster map gives one node, on one loop. It is made, called and destroyed
// on that loop.
class Node final : public NodeService {
 public:
  // Takes its lease and recovers its replicas from the journal, which blocks. Where `map`
  // makes it the primary of a partition with followers, no one has written in that epoch: a Joiner
  // sees to that.
  static absl::StatusOr<std::unique_ptr<Node>> Start(NodeId self, ClusterMapPtr map,
                                                     NodeContext context);
  ~Node() override;

  // Hands over its primaries and leaves the in-sync sets, as far as it can within
  // limits::kHandOverTime. It goes on serving what it still has.
  void Leave(Task done);
  // OK once it has rejoined the grid, and then while it is in sync wherever it is meant to be. So
  // the loss of one node does not make the others unready.
  absl::Status Readiness();

  void Write(WriteRequest request, Callback<absl::StatusOr<WriteOutcome>> done) override;
  // The stream is used and destroyed on the node's loop.
  std::unique_ptr<ScanStream> Scan(ScanRequest request) override;
  void ReadLog(LogRequest request,
               Callback<absl::StatusOr<std::vector<ChangeRecord>>> done) override;
  void Heads(HeadsRequest request, Callback<absl::StatusOr<NodeHeads>> done) override;
  void Inventory(Callback<absl::StatusOr<std::vector<StoredReplica>>> done) override;
  void NewerMap(MapVersion than, Callback<absl::StatusOr<ClusterMapPtr>> done) override;
  void ReportBacklog(double fullness) override { writes_.ReportBacklog(fullness); }

  void Align(AlignRequest request, Callback<absl::StatusOr<AlignResponse>> done) override;
  void Append(AppendRequest request, Callback<absl::StatusOr<AppendResponse>> done) override;
  void Copy(CopyRequest request, Callback<absl::Status> done) override;

  void Learn(ClusterMapPtr next) override { membership_.Learn(*next); }
  const ClusterMapPtr& map() const override { return replicas_.map(); }

 private:
  Node(NodeId self, ClusterMapPtr map, NodeContext context);

  absl::Status Recover();
  void SetMap(ClusterMapPtr next);
  void OnRolesChanged();
  void OnCommit();
  void OnDiskHung(const absl::Status& cause);
  void Beat();
  void Halt(const absl::Status& cause);
  absl::StatusOr<ReplicaApi*> AsFollower();

  NodeContext context_;
  Replicas replicas_;
  MapWaiters map_waiters_;
  CommitPipeline pipeline_;
  Checkpointer checkpointer_;
  Expirer expirer_;
  WriteQueue writes_;
  ReadService reads_;
  Membership membership_;
  std::unique_ptr<ClusterRole> cluster_;  // Null in `serve`.
  NodeGauges gauges_{context_.counters};
  Trigger beat_;
};

}  // namespace livegrid::node
