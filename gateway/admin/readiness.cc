#include "gateway/admin/readiness.h"

#include <absl/container/btree_map.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "gateway/admin/map_facts.h"

namespace livegrid::gateway {
namespace {

// The worst that is wrong with a partition, or nothing. Lower ranks are more urgent.
struct Trouble {
  int rank = 0;
  std::string text;

  auto operator<=>(const Trouble&) const = default;
};

std::string DescribeSilence(const ClusterMap& map, const Placement& placement,
                            const absl::Status& silence) {
  const std::string primary = map.Describe(placement.primary);
  if (Message(silence).starts_with(primary)) return std::string(Message(silence));
  // A primary answers only once its followers have confirmed it.
  const bool may_be_waiting = absl::IsDeadlineExceeded(silence) && placement.in_sync.size() > 1;
  return fmt::format("{}{}: {}", primary, may_be_waiting ? " or one of its followers" : "",
                     Message(silence));
}

std::optional<Trouble> TroubleOf(const ClusterMap& map, const Placement& placement,
                                 const absl::Status& silence) {
  if (placement.target.empty()) return Trouble{0, "not placed on any node yet"};
  if (placement.in_sync.empty()) {
    return Trouble{1,
                   "the last in-sync replica may have lost unsynced writes; accept that with "
                   "\"livegrid recover\""};
  }
  if (IsOrphaned(map, placement)) {
    NodeIds members = placement.in_sync;
    if (std::ranges::any_of(members, [&](NodeId node) { return map.IsStarting(node); })) {
      return Trouble{1, "an in-sync replica is being read from its journal"};
    }
    std::ranges::sort(members);
    return Trouble{
        1, fmt::format(
               "no in-sync replica is alive; start {}, or give up {} with \"livegrid recover\"",
               NameAnyOf(map, members),
               map.replicas == 1 ? "all the rows there" : "the latest writes")};
  }
  if (!map.IsAlive(placement.primary)) {
    return Trouble{
        2, fmt::format("a replica is about to take over from {}", map.Describe(placement.primary))};
  }
  const size_t alive = CountAlive(map, placement.in_sync);
  if (alive < map.min_in_sync) {
    return Trouble{3, fmt::format("{} of {} in sync, and writes wait until there are {}", alive,
                                  Count(map.replicas, "replica"), map.min_in_sync)};
  }
  if (!silence.ok()) return Trouble{4, DescribeSilence(map, placement, silence)};
  if (alive < map.replicas) {
    return Trouble{5, fmt::format("{} of {} in sync", alive, Count(map.replicas, "replica"))};
  }
  if (!placement.IsSettled() || alive < placement.in_sync.size()) return Trouble{6, "moving"};
  return std::nullopt;
}

// One line for all the partitions that have the same trouble.
std::vector<std::string> PartitionTroubles(const ClusterMap& map,
                                           std::span<const absl::Status> silences) {
  absl::btree_map<Trouble, PartitionIds> troubles;
  for (PartitionId id{}; Raw(id) < map.partitions.size(); id = Next(id)) {
    if (auto trouble = TroubleOf(map, map[id], silences[Raw(id)])) {
      troubles[*std::move(trouble)].push_back(id);
    }
  }
  std::vector<std::string> lines;
  for (const auto& [trouble, partitions] : troubles) {
    lines.push_back(fmt::format("{}: {}", NamePartitions(partitions), trouble.text));
  }
  return lines;
}

// A dead node that nothing waits for any more is no trouble.
std::vector<std::string> MissedNodes(const ClusterMap& map) {
  std::vector<std::string> lines;
  for (const NodeEntry& node : map.nodes) {
    if (map.IsStarting(node.id)) lines.push_back(map.Describe(node.id) + " is reading its journal");
    if (map.FindMember(node.id) != nullptr) continue;
    if (!IsInvolved(map, node.id) && !Contains(map.planned_for, node.id)) continue;
    const bool needed = std::ranges::any_of(map.partitions, [&](const Placement& placement) {
      return Contains(placement.in_sync, node.id) && IsOrphaned(map, placement);
    });
    const bool shares_name = std::ranges::count(map.nodes, node.name, &NodeEntry::name) > 1;
    std::string line = fmt::format("{} is down", map.Describe(node.id));
    if (!needed) {
      line += fmt::format("; start it again, or give it up with \"livegrid forget {}\"",
                          shares_name ? std::to_string(Raw(node.id)) : Excerpt(node.name));
    }
    lines.push_back(std::move(line));
  }
  std::ranges::sort(lines);
  return lines;
}

}  // namespace

std::vector<std::string> WhyNotReady(const ClusterMap& map, std::span<const absl::Status> silences,
                                     bool feed_started) {
  std::vector<std::string> reasons = MissedNodes(map);
  std::vector<std::string> troubles = PartitionTroubles(map, silences);
  const NodeIds usable = UsableNodes(map);
  // No new node can be filled with a partition whose replicas are all away.
  const bool any_orphan = std::ranges::any_of(
      map.partitions, [&](const Placement& placement) { return IsOrphaned(map, placement); });
  if (!troubles.empty() && !any_orphan && usable.size() < map.replicas) {
    reasons.push_back(
        fmt::format("the grid keeps {} of each partition and has {} to put them on; start {}{}",
                    Count(map.replicas, "replica"), Count(usable.size(), "node"),
                    Count(map.replicas - usable.size(), "more node"),
                    usable.size() < LiveNodes(map).size() ? ", or use \"livegrid undrain\"" : ""));
  }
  std::ranges::move(troubles, std::back_inserter(reasons));
  // These two follow from most other troubles, and pass by themselves.
  if (reasons.empty() && usable != map.planned_for) {
    reasons.emplace_back("the nodes have changed, and partitions are due to move");
  }
  if (reasons.empty() && !feed_started) {
    reasons.emplace_back("this gateway has not started its live feed yet");
  }
  return reasons;
}

}  // namespace livegrid::gateway
