#include "gateway/feed/feed_watch.h"

#include <algorithm>
#include <utility>

#include "common/base/limits.h"

namespace livegrid::gateway {
namespace {

// Two ticks may fall between two heartbeats that are on time.
constexpr uint32_t kUsualTicks = 2;
constexpr uint32_t kStaleTicks = limits::kFeedSilence / limits::kHeartbeatInterval;

}  // namespace

FeedWatch::FeedWatch(Router& router, ChangeFeed& feed, Trigger& wake)
    : router_(router), feed_(feed), wake_(wake), partitions_(router.map().partitions.size()) {}

void FeedWatch::Hear(const Publication& publication) {
  const auto heard = [&](PartitionId id) {
    Partition& partition = partitions_[Raw(id)];
    partition.off_the_bus = partition.silent = 0;
  };
  for (const ChangeRecord& record : publication.records) heard(record.partition());
  for (const PartitionMark& head : publication.heads) heard(head.partition);
}

bool FeedWatch::Tick(const Position* live) {
  std::vector<PartitionId> quiet;
  for (PartitionId id{}; Raw(id) < partitions_.size(); id = Next(id)) {
    Partition& partition = partitions_[Raw(id)];
    if (partition.silent++ == 0) partition.refusal = absl::OkStatus();
    if (++partition.off_the_bus > kUsualTicks && !std::exchange(partition.asking, true)) {
      quiet.push_back(id);
    }
    if (live == nullptr) continue;
    const Sequence at = (*live)[id];
    if (partition.stuck > 0 && at < std::min(partition.awaited, feed_.heads()[id])) {
      ++partition.stuck;
      continue;
    }
    const ChangeRecord* next = feed_.FirstAfter(id, at);
    const bool at_gap = at < feed_.heads()[id] && (next == nullptr || next->sequence() != Next(at));
    partition.stuck = at_gap ? 1 : 0;
    partition.awaited = feed_.heads()[id];
  }
  Ask(quiet);

  if (staleness_.ok()) {
    staleness_ = FindTrouble(kStaleTicks);
    return !staleness_.ok();
  }
  if (!FindTrouble(kUsualTicks).ok()) {
    current_at_.reset();
  } else if (!current_at_) {
    current_at_ = feed_.heads();
    wake_.Pull();
  }
  return false;
}

bool FeedWatch::CheckCaughtUp(const Position& live) {
  if (!current_at_ || !live.Covers(*current_at_)) return false;
  current_at_.reset();
  staleness_ = absl::OkStatus();
  return true;
}

void FeedWatch::Ask(const std::vector<PartitionId>& partitions) {
  auto answered = [this](std::span<const PartitionId> asked,
                         const absl::StatusOr<NodeHeads>& answer) {
    for (const PartitionId id : asked) {
      partitions_[Raw(id)].asking = false;
      partitions_[Raw(id)].refusal = answer.status();
    }
    if (!answer.ok()) return;
    Publication heartbeat;
    for (const NodeHeads::Partition& report : answer->partitions) {
      heartbeat.heads.push_back(report.head);
      partitions_[Raw(report.head.partition)].silent = 0;
    }
    feed_.Receive(heartbeat);
    wake_.Pull();
  };
  router_.AskHeads(partitions, lifetime_.Guard(std::move(answered)));
}

absl::Status FeedWatch::FindTrouble(uint32_t ticks) const {
  for (size_t id = 0; id < partitions_.size(); ++id) {
    const Partition& partition = partitions_[id];
    if (partition.silent > ticks) {
      const absl::Status silence = Unavailable("partition {} is silent", id);
      return partition.refusal.ok()
                 ? silence
                 : Unavailable("{}: {}", Message(silence), Message(partition.refusal));
    }
    if (partition.stuck > ticks) {
      return Unavailable(
          "the gateway is waiting for changes of partition {} that the bus did not bring", id);
    }
  }
  return absl::OkStatus();
}

}  // namespace livegrid::gateway
