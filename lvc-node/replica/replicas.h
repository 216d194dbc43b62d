#pragma once

#include <memory>
#include <span>
#include <vector>

#include "lvc-node/replica/replica.h"

namespace livegrid::node {

// A node's replicas, each in the role that the node's latest map gives it.
class Replicas {
 public:
  Replicas(NodeId self, ClusterMapPtr map)
      : self_(self), map_(std::move(map)), by_id_(map_->partitions.size()) {}

  NodeId self() const { return self_; }
  const ClusterMapPtr& map() const { return map_; }

  // Null if the node does not hold it, or while it is being rebuilt.
  Replica* Find(PartitionId id) const {
    return Raw(id) < by_id_.size() ? by_id_[Raw(id)].get() : nullptr;
  }
  // Null unless this node is its primary in that epoch.
  Replica* Find(const Tenure& tenure) const;
  // For an answer from `node`. Null if the tenure has ended, or a later catch-up has begun.
  Follower* FindFollower(const Tenure& tenure, NodeId node, CatchUpId catch_up) const;
  // Whether the map makes this node a follower in that tenure.
  bool Follows(const Tenure& tenure) const;
  std::span<Replica* const> led() const { return led_; }
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (const std::unique_ptr<Replica>& replica : by_id_) {
      if (replica) visit(*replica);
    }
  }

  // Refuses a gateway whose map is from before a recovery.
  absl::Status CheckHistory(MapVersion version) const;
  // The replica, or why it cannot take such a request from a gateway that has the map `version`.
  absl::StatusOr<Replica*> ForReading(PartitionId id, MapVersion version) const;
  absl::StatusOr<Replica*> ForWriting(PartitionId id, MapVersion version) const;

  // An error from these two means that a replica cannot apply its own log. No record may be open.
  absl::Status SetMap(ClusterMapPtr map, Time now);
  absl::Status Put(std::unique_ptr<Replica> replica, Time now);
  // It must be a follower.
  std::unique_ptr<Replica> Take(PartitionId id) { return std::move(by_id_[Raw(id)]); }
  // No record may be open.
  void StepDownFromAll(const absl::Status& cause);

 private:
  absl::Status AssumeRole(Replica& replica, Time now);
  void StepDown(Replica& replica, const absl::Status& cause);
  absl::Status NotThePrimary(PartitionId id) const;

  NodeId self_;
  ClusterMapPtr map_;
  std::vector<std::unique_ptr<Replica>> by_id_;
  std::vector<Replica*> led_;
};

}  // namespace livegrid::node
