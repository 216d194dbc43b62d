#pragma once

#include <memory>

#include "lvc-node/node_context.h"

namespace livegrid::node {

// A node's tie to the grid: its lease, and the newest map that it has heard of, whether from the
// coordinator or from a caller. The members are always the coordinator's.
class Membership {
 public:
  struct Listeners {
    Callback<ClusterMapPtr> on_map;
    // In a cluster: the coordinator has lost its data, or the grid no longer knows this node.
    Callback<absl::Status> on_cast_out;
  };

  // Takes the lease, as a node that is starting.
  Membership(const NodeContext& context, NodeId self, ClusterMapPtr map, Listeners listeners);

  // Says that the node is running. Listeners hear nothing before this.
  void Begin();
  ClusterMember::Phase phase() const { return member_.phase; }
  void SetPhase(ClusterMember::Phase phase);
  // Gives up the lease. Listeners hear nothing more.
  void End() { lease_.reset(); }

  // See NodeService::Learn.
  void Learn(const ClusterMap& next);

 private:
  void OnCoordinatorMap(ClusterMapPtr next);
  void Adopt(const ClusterMap& next);
  absl::Status CheckListed(const ClusterMap& next) const;

  const NodeContext& context_;
  Listeners listeners_;
  ClusterMapPtr newest_;
  ClusterMapPtr from_coordinator_;
  ClusterMember member_;
  std::unique_ptr<Coordinator::Handle> watch_;
  std::unique_ptr<Coordinator::Lease> lease_;
};

}  // namespace livegrid::node
