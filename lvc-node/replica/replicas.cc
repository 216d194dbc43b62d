#include "lvc-node/replica/replicas.h"

#include <utility>

namespace livegrid::node {

Replica* Replicas::Find(const Tenure& tenure) const {
  Replica* replica = Find(tenure.partition);
  const bool leads =
      replica != nullptr && replica->lead() != nullptr && replica->lead()->tenure() == tenure;
  return leads ? replica : nullptr;
}

Follower* Replicas::FindFollower(const Tenure& tenure, NodeId node, CatchUpId catch_up) const {
  Replica* replica = Find(tenure);
  Follower* follower = replica != nullptr ? replica->lead()->Find(node) : nullptr;
  return follower != nullptr && follower->catch_up == catch_up ? follower : nullptr;
}

bool Replicas::Follows(const Tenure& tenure) const {
  if (Raw(tenure.partition) >= by_id_.size()) return false;
  const Placement& placement = (*map_)[tenure.partition];
  return placement.epoch == tenure.epoch && placement.primary != self_ && placement.Involves(self_);
}

absl::Status Replicas::NotThePrimary(PartitionId id) const {
  return Unavailable("{} is not serving partition {}", map_->Describe(self_), Raw(id));
}

absl::Status Replicas::CheckHistory(MapVersion version) const {
  if (version >= map_->history_version) return absl::OkStatus();
  return Unavailable("the grid has been recovered, and this gateway has not heard so from etcd");
}

absl::StatusOr<Replica*> Replicas::ForReading(PartitionId id, MapVersion version) const {
  LG_RETURN_IF_ERROR(CheckHistory(version));
  Replica* replica = Find(id);
  if (replica == nullptr || replica->lead() == nullptr) return NotThePrimary(id);
  if (replica->lead()->stalled()) return replica->lead()->WhyStalled(*map_);
  return replica;
}

absl::StatusOr<Replica*> Replicas::ForWriting(PartitionId id, MapVersion version) const {
  LG_ASSIGN_OR_RETURN(Replica* const replica, ForReading(id, version));
  if (replica->lead()->yielding()) return Unavailable("partition {} is changing hands", Raw(id));
  return replica;
}

absl::Status Replicas::SetMap(ClusterMapPtr map, Time now) {
  map_ = std::move(map);
  absl::Status status;
  ForEach([&](Replica& replica) { status.Update(AssumeRole(replica, now)); });
  return status;
}

absl::Status Replicas::Put(std::unique_ptr<Replica> replica, Time now) {
  std::unique_ptr<Replica>& place = by_id_[Raw(replica->id())];
  place = std::move(replica);
  return AssumeRole(*place, now);
}

absl::Status Replicas::AssumeRole(Replica& replica, Time now) {
  replica.partition().SetMap(map_);
  const Placement& placement = (*map_)[replica.id()];
  if (Leadership* lead = replica.lead()) {
    if (lead->tenure().epoch == placement.epoch) {
      lead->SetMap(*map_);
      return absl::OkStatus();
    }
    StepDown(replica, NotThePrimary(replica.id()));
  }
  if (placement.primary != self_) return absl::OkStatus();
  LG_RETURN_IF_ERROR(replica.Lead(*map_, self_, now));
  led_.push_back(&replica);
  return absl::OkStatus();
}

void Replicas::StepDown(Replica& replica, const absl::Status& cause) {
  std::erase(led_, &replica);
  replica.StepDown(cause);
}

void Replicas::StepDownFromAll(const absl::Status& cause) {
  while (!led_.empty()) StepDown(*led_.back(), cause);
}

}  // namespace livegrid::node
