#include "lvc-node/placement/readiness.h"

#include <algorithm>

#include "lvc-node/placement/revision.h"

namespace livegrid::node {
namespace {

absl::Status CheckInTouch(const Replicas& replicas, PartitionId id) {
  const ClusterMap& map = *replicas.map();
  const Placement& placement = map[id];
  if (!Contains(placement.in_sync, replicas.self())) return absl::OkStatus();
  Replica* replica = replicas.Find(id);
  if (replica == nullptr) return Unavailable("reloading partition {}", Raw(id));
  if (replica->lead() == nullptr) {
    if (replica->AlignmentIn(placement.epoch) == Replica::Alignment::kAligned) {
      return absl::OkStatus();
    }
    return Unavailable("waiting to be called by {}, the primary of partition {}",
                       map.Describe(placement.primary), Raw(id));
  }
  for (const Follower& follower : replica->lead()->followers()) {
    if (follower.in_sync && follower.state != Follower::State::kLive) {
      return Unavailable("waiting to reach {}, which follows partition {}",
                         map.Describe(follower.node), Raw(id));
    }
  }
  return absl::OkStatus();
}

// A grid that has no replica to spare when it is whole is asked only to be whole.
absl::Status CheckSpare(const ClusterMap& map, PartitionId id) {
  const auto holders = std::ranges::count(map.nodes, false, &NodeEntry::draining);
  const int wanted = std::min({map.min_in_sync + 1, int{map.replicas}, static_cast<int>(holders)});
  const auto staying =
      std::ranges::count_if(map[id].in_sync, [&](NodeId node) { return IsStaying(map, node); });
  if (staying >= wanted) return absl::OkStatus();
  return Unavailable(
      "partition {} has {} of the {} replicas in sync that it needs before another node may stop",
      Raw(id), staying, wanted);
}

}  // namespace

absl::Status CheckCaughtUp(const Replicas& replicas) {
  const NodeId self = replicas.self();
  const auto behind = std::ranges::count_if(replicas.map()->partitions, [&](const Placement& p) {
    return Contains(p.target, self) && !Contains(p.in_sync, self);
  });
  if (behind == 0) return absl::OkStatus();
  return Unavailable("catching up on {} partition{}", behind, behind == 1 ? "" : "s");
}

absl::Status CheckRejoined(const Replicas& replicas) {
  const ClusterMap& map = *replicas.map();
  const NodeId self = replicas.self();
  if (!map.IsAlive(self)) return Unavailable("waiting for its lease");
  if (!Contains(map.planned_for, self) && !map.FindNode(self)->draining) {
    return Unavailable("waiting to be given partitions, which takes {} running node{}",
                       map.min_in_sync, map.min_in_sync == 1 ? "" : "s");
  }
  LG_RETURN_IF_ERROR(CheckCaughtUp(replicas));
  for (PartitionId id{}; Raw(id) < map.partitions.size(); id = Next(id)) {
    LG_RETURN_IF_ERROR(CheckInTouch(replicas, id));
    LG_RETURN_IF_ERROR(CheckSpare(map, id));
  }
  return absl::OkStatus();
}

}  // namespace livegrid::node
