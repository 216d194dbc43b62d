#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "common/api/replica_api.h"
#include "lvc-node/commit/checkpointer.h"
#include "lvc-node/commit/commit_pipeline.h"
#include "lvc-node/node_context.h"
#include "lvc-node/node_gauges.h"
#include "lvc-node/reads/read_service.h"
#include "lvc-node/writes/expirer.h"
#include "lvc-node/writes/write_queue.h"

namespace livegrid::node {

struct ClusterRole;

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

  void Learn(ClusterMapPtr next) override;
  const ClusterMapPtr& map() const override { return replicas_.map(); }

 private:
  Node(NodeId self, ClusterMapPtr map, NodeContext context);

  void SetPhase(ClusterMember::Phase phase);
  absl::Status Recover();
  void OnCoordinatorMap(ClusterMapPtr next);
  void SetMap(const ClusterMap& next, const std::vector<ClusterMember>& members);
  void PutBack(absl::StatusOr<std::unique_ptr<Replica>> replica);
  void OnRolesChanged(const absl::Status& status);
  void Heartbeat();
  void FinishLeavingIfDue();
  void Halt(const absl::Status& cause);
  // OK if it takes calls from primaries.
  absl::Status CheckFollowing() const;

  NodeContext context_;
  Replicas replicas_;
  CommitPipeline pipeline_;
  Expirer expirer_;
  WriteQueue writes_;
  ReadService reads_;
  Checkpointer checkpointer_;
  NodeGauges gauges_{context_.counters};
  std::unique_ptr<ClusterRole> cluster_;
  Trigger heartbeat_;

  ClusterMapPtr from_coordinator_;  // The last; the node may have learnt a later one from a peer.
  ClusterMember member_;
  std::unique_ptr<Coordinator::Handle> watch_;
  std::unique_ptr<Coordinator::Lease> lease_;
  bool rejoined_ = false;
  Time leaving_since_;
  Task on_left_;
  absl::Status halted_;
};

}  // namespace livegrid::node
