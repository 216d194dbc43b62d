#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <memory>
#include <utility>
#include <vector>

#include "lvc-node/commit/commit_pipeline.h"
#include "lvc-node/replication/catch_up.h"

namespace livegrid::node {

// A node's side of its followers. Each peer has one call in flight, with the new records and rounds
// of all the partitions that it follows; whatever arrives meanwhile goes in the next. A follower
// that is not live has a CatchUp until it is.
class Replicator {
 public:
  // `context.cluster` is set.
  Replicator(const NodeContext& context, Replicas& replicas, CommitPipeline& pipeline);

  // Call when there may be something to send, or the followers have changed.
  void Wake() { turn_.Pull(); }
  // Whether a follower is being sent old records, which the journal should therefore keep.
  bool NeedsOldRecords() const;

 private:
  struct Sent {
    Tenure tenure;
    CatchUpId catch_up{};
    Sequence last{};
    Round round{};
  };
  struct Call {
    AppendRequest request;
    std::vector<Sent> sent;
    size_t bytes = 0;
  };

  void Turn();
  static void AddPart(Replica& replica, Follower& follower, Call& call);
  void Send(NodeId peer, Call call);
  void OnAnswer(NodeId peer, const Sent& sent, MapVersion version, bool accepted);

  Replicas& replicas_;
  CommitPipeline& pipeline_;
  Trigger turn_;
  CatchUp::Shared shared_;
  absl::btree_set<NodeId> busy_;
  absl::btree_map<std::pair<PartitionId, NodeId>, std::unique_ptr<CatchUp>> catch_ups_;
  Lifetime lifetime_;
};

}  // namespace livegrid::node
