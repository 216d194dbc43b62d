#include "lvc-node/placement/primary_duties.h"

#include <algorithm>

#include "common/base/limits.h"

namespace livegrid::node {
namespace {

// Its data directory must have been put back from an older copy.
bool ResignIfBehind(Replica& replica, Revision& revision) {
  const std::span followers = replica.lead()->followers();
  const auto ahead = std::ranges::find_if(followers, [](const Follower& follower) {
    return follower.in_sync && follower.state == Follower::State::kAhead;
  });
  if (ahead == followers.end()) return false;
  Placement& placement = revision.map()[replica.id()];
  std::erase(placement.in_sync, placement.primary);
  placement.Promote(ahead->node);
  revision.Alert(replica.id(),
                 fmt::format("{} takes over, since it has committed records that this node lacks",
                             revision.map().Describe(ahead->node)),
                 Counter::kFailovers);
  return true;
}

// A follower deletes a replica that its map does not want, so its word counts only under this map.
void AddThoseCaughtUp(Replica& replica, Revision& revision) {
  ClusterMap& map = revision.map();
  for (Follower& follower : replica.lead()->followers()) {
    if (follower.in_sync || follower.state != Follower::State::kLive ||
        follower.confirmed_under != map.version || !IsStaying(map, follower.node) ||
        follower.IsSilentFor(limits::kFollowerSilence) ||
        follower.durable < std::max(replica.committed(), replica.inherited())) {
      continue;
    }
    follower.proposed = true;
    map[replica.id()].in_sync.push_back(follower.node);
    revision.Note(replica.id(), map.Describe(follower.node) + " is in sync",
                  Counter::kReplicasAdded);
  }
}

// When a whole cluster is stopped, its sets should stay as they are. So a stopping follower is left
// for a moment, in case the primary's signal is on its way, and a stopping primary drops only
// whom its writes wait for.
void RemoveMembers(Replica& replica, bool leaving, Revision& revision) {
  constexpr uint32_t kBeatsForTheSignal = 3;
  if (leaving && replica.committed() == replica.partition().head()) return;
  ClusterMap& map = revision.map();
  Placement& placement = map[replica.id()];
  const auto remove = [&](const Follower& follower) {
    return placement.in_sync.size() > map.min_in_sync &&
           std::erase(placement.in_sync, follower.node) > 0;
  };
  const std::span followers = replica.lead()->followers();
  for (const Follower& follower : followers) {
    if (follower.IsSilentFor(limits::kFollowerSilence) && remove(follower)) {
      revision.Alert(replica.id(),
                     map.Describe(follower.node) + " is out of sync, since it does not answer");
    }
  }
  const auto is_in_sync = [&](NodeId node) { return Contains(placement.in_sync, node); };
  for (const Follower& follower : followers) {
    const bool moved = !Contains(placement.target, follower.node) &&
                       placement.in_sync.size() > map.replicas &&
                       std::ranges::all_of(placement.target, is_in_sync);
    const bool stops = !leaving && follower.leaving_beats >= kBeatsForTheSignal;
    if ((moved || stops) && remove(follower)) {
      revision.Note(replica.id(),
                    map.Describe(follower.node) +
                        (moved ? " is no longer needed" : " is out of sync, since it is stopping"));
    }
  }
}

NodeId ChooseSuccessor(Leadership& lead, const ClusterMap& map, bool leaving) {
  const Placement& placement = map[lead.tenure().partition];
  for (const NodeId node : Successors(placement)) {
    const Follower& follower = *lead.Find(node);
    if ((leaving || node == placement.target.front()) && IsStaying(map, node) && follower.in_sync &&
        follower.state == Follower::State::kLive &&
        !follower.IsSilentFor(2 * limits::kHeartbeatInterval)) {
      return node;
    }
  }
  return kNoNode;
}

}  // namespace

void ReviseAsPrimary(Replica& replica, bool leaving, bool may_yield, Revision& revision) {
  if (ResignIfBehind(replica, revision)) return;
  AddThoseCaughtUp(replica, revision);
  RemoveMembers(replica, leaving, revision);

  Leadership& lead = *replica.lead();
  const NodeId successor = ChooseSuccessor(lead, revision.map(), leaving);
  if (successor == kNoNode || !may_yield || lead.stalled()) return;
  lead.Yield();
  if (!lead.yielding() || replica.committed() < replica.partition().head()) return;
  revision.map()[replica.id()].Promote(successor);
  revision.Note(replica.id(), "handed over to " + revision.map().Describe(successor),
                Counter::kHandOvers);
}

}  // namespace livegrid::node
