#include "lvc-node/replica/leadership.h"

#include <algorithm>
#include <utility>

#include "common/base/limits.h"

namespace livegrid::node {
namespace {

// A hand-over takes milliseconds unless the coordinator or a follower is in trouble.
constexpr uint64_t kYieldBeats = 5;
constexpr uint64_t kBeatsBetweenYields = 10;

}  // namespace

bool Follower::IsSilentFor(Duration duration) const {
  return silent_beats * limits::kHeartbeatInterval > duration;
}

Follower* Leadership::Find(NodeId node) {
  const auto found = std::ranges::find(followers_, node, &Follower::node);
  return found == followers_.end() ? nullptr : &*found;
}

void Leadership::SetMap(const ClusterMap& map) {
  const Placement& placement = map[tenure_.partition];
  std::erase_if(followers_, [&](const Follower& one) { return !placement.Involves(one.node); });
  for (const NodeIds* nodes : {&placement.in_sync, &placement.target}) {
    for (const NodeId node : *nodes) {
      if (node != self_ && Find(node) == nullptr) followers_.push_back({node});
    }
  }
  const bool is_new = std::exchange(version_, map.version) != map.version;
  for (Follower& follower : followers_) {
    follower.in_sync = Contains(placement.in_sync, follower.node);
    follower.proposed &= !is_new;
    const bool leaving = map.IsIn(ClusterMember::Phase::kLeaving, follower.node);
    follower.leaving_beats = leaving ? std::max(follower.leaving_beats, 1U) : 0;
  }
  StartOverWithOutsiders();
  too_few_ = placement.in_sync.size() < map.min_in_sync;
  // A follower is added only on its word under the very map that is swapped.
  if (is_new) round_ = Next(round_);
}

Sequence Leadership::Watermark(Sequence durable) const {
  for (const Follower& follower : followers_) {
    if (follower.awaited()) durable = std::min(durable, follower.durable);
  }
  return too_few_ ? Sequence{} : durable;
}

Round Leadership::ConfirmedRound() const {
  Round round = round_;
  for (const Follower& follower : followers_) {
    if (follower.awaited()) round = std::min(round, follower.confirmed);
  }
  return round;
}

void Leadership::Hold(Sequence head, Callback<absl::Status> output) {
  round_ = Next(round_);
  held_.push_back({head, round_, std::move(output)});
}

void Leadership::Release(Sequence committed) {
  const Round confirmed = ConfirmedRound();
  while (!held_.empty() && held_.front().sequence <= committed &&
         held_.front().round <= confirmed) {
    Callback<absl::Status> output = std::move(held_.front().output);
    held_.pop_front();
    output(absl::OkStatus());
  }
}

void Leadership::FailHeld(const absl::Status& cause) {
  for (Held& held : std::exchange(held_, {})) held.output(cause);
}

bool Leadership::Beat() {
  const bool confirmed = ConfirmedRound() >= beat_round_;
  round_ = Next(round_);
  if (confirmed) beat_round_ = round_;
  for (Follower& follower : followers_) {
    ++follower.silent_beats;
    if (follower.leaving_beats > 0) ++follower.leaving_beats;
  }
  StartOverWithOutsiders();
  ++beats_;
  return confirmed;
}

void Leadership::Yield() {
  if (beats_ < may_yield_from_) return;
  yields_until_ = beats_ + kYieldBeats;
  may_yield_from_ = yields_until_ + kBeatsBetweenYields;
}

// A silent one's calls may never end: a node with a hung disk still answers pings. And one that is
// ahead cannot take over from outside the set, so it needs a copy like any other that has diverged.
void Leadership::StartOverWithOutsiders() {
  for (Follower& follower : followers_) {
    if (follower.in_sync || follower.proposed) continue;
    if (follower.state == Follower::State::kAhead ||
        (follower.state == Follower::State::kLive &&
         follower.IsSilentFor(limits::kFollowerSilence))) {
      follower.state = Follower::State::kUnaligned;
    }
  }
}

const Follower* Leadership::Straggler() const {
  const auto found = std::ranges::find_if(followers_, [](const Follower& follower) {
    return follower.awaited() && follower.IsSilentFor(limits::kCommitStall);
  });
  return found == followers_.end() ? nullptr : &*found;
}

absl::Status Leadership::WhyStalled(const ClusterMap& map) const {
  const size_t in_sync = map[tenure_.partition].in_sync.size();
  if (too_few_) {
    return Unavailable("partition {} has {} in sync, below --min-in-sync {}",
                       Raw(tenure_.partition), in_sync, map.min_in_sync);
  }
  if (disk_hung_) {
    return Unavailable("the disk of {} has not answered within the limit of {} s",
                       map.Describe(self_), limits::kNodeHang.count());
  }
  const Follower* straggler = Straggler();
  if (straggler == nullptr) return absl::OkStatus();
  return Unavailable("partition {} is waiting for its replica on {}, since {}",
                     Raw(tenure_.partition), map.Describe(straggler->node),
                     in_sync > map.min_in_sync
                         ? "etcd has not agreed to go on without it"
                         : fmt::format("--min-in-sync is {}", map.min_in_sync));
}

}  // namespace livegrid::node
