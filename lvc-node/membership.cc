#include "lvc-node/membership.h"

#include <utility>

namespace livegrid::node {

Membership::Membership(const NodeContext& context, NodeId self, ClusterMapPtr map,
                       Listeners listeners)
    : context_(context),
      listeners_(std::move(listeners)),
      newest_(map),
      from_coordinator_(std::move(map)),
      member_{self, newest_->FindNode(self)->name, ClusterMember::Phase::kStarting},
      lease_(context.coordinator.Enlist(member_)) {}

void Membership::Begin() {
  watch_ = context_.coordinator.Watch(
      context_.loop, [this](ClusterMapPtr next) { OnCoordinatorMap(std::move(next)); });
  SetPhase(ClusterMember::Phase::kRunning);
}

void Membership::SetPhase(ClusterMember::Phase phase) {
  member_.phase = phase;
  lease_->Update(member_);
}

void Membership::OnCoordinatorMap(ClusterMapPtr next) {
  if (!lease_) return;
  if (context_.cluster != nullptr) {
    const absl::Status follows = next->CheckFollows(*from_coordinator_);
    if (!follows.ok()) return listeners_.on_cast_out(follows);
  }
  from_coordinator_ = std::move(next);
  Adopt(from_coordinator_->version < newest_->version ? *newest_ : *from_coordinator_);
}

void Membership::Learn(const ClusterMap& next) {
  if (lease_ && next.version > newest_->version && next.CheckFollows(*newest_).ok()) Adopt(next);
}

void Membership::Adopt(const ClusterMap& next) {
  ClusterMapPtr merged = next.With(from_coordinator_->members);
  if (context_.cluster != nullptr) {
    const absl::Status listed = CheckListed(*merged);
    if (!listed.ok()) return listeners_.on_cast_out(listed);
    if (merged->version != newest_->version) context_.cluster->remember(merged);
  }
  newest_ = std::move(merged);
  listeners_.on_map(newest_);
}

absl::Status Membership::CheckListed(const ClusterMap& next) const {
  const NodeEntry* entry = next.FindNode(member_.node);
  if (entry == nullptr) {
    return FailedPrecondition("this node was forgotten; start it again to rejoin the grid");
  }
  if (entry->incarnation == newest_->FindNode(member_.node)->incarnation) return absl::OkStatus();
  return FailedPrecondition("a copy of this node's data directory has been started at {}",
                            Excerpt(entry->address));
}

}  // namespace livegrid::node
