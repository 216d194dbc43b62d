#include "gateway/admin/node_edits.h"

#include <absl/container/btree_set.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <utility>

#include "gateway/admin/map_facts.h"

namespace livegrid::gateway {
namespace {

absl::Status NoSuchNode(const ClusterMap& map, std::string_view wanted) {
  absl::btree_set<std::string> names;
  for (const NodeEntry& node : map.nodes) names.insert(fmt::format("\"{}\"", Excerpt(node.name)));
  return NotFound("the grid has no node \"{}\"; it has {}", Excerpt(wanted),
                  names.empty() ? "none" : absl::StrJoin(names, ", "));
}

// Of several with the name, the one that `fit` rates highest.
absl::StatusOr<const NodeEntry*> Resolve(const ClusterMap& map, std::string_view wanted,
                                         absl::FunctionRef<int(const NodeEntry&)> fit) {
  std::vector<const NodeEntry*> best;
  for (const NodeEntry& node : map.nodes) {
    if (std::to_string(Raw(node.id)) == wanted) return &node;
    if (node.name != wanted) continue;
    if (!best.empty() && fit(node) > fit(*best.front())) best.clear();
    if (best.empty() || fit(node) == fit(*best.front())) best.push_back(&node);
  }
  if (best.empty()) return NoSuchNode(map, wanted);
  if (best.size() == 1) return best.front();
  const auto append_id = [](std::string* out, const NodeEntry* node) {
    *out += std::to_string(Raw(node->id));
  };
  return InvalidArgument("{} nodes are named \"{}\"; give one of their ids: {}", best.size(),
                         Excerpt(wanted), absl::StrJoin(best, ", ", append_id));
}

absl::StatusOr<const NodeEntry*> ResolveDead(const ClusterMap& map, std::string_view wanted) {
  return Resolve(map, wanted, [&](const NodeEntry& node) { return map.IsAlive(node.id) ? 0 : 1; });
}

// Returns whether it was draining.
bool SetDraining(ClusterMap& map, NodeId node, bool draining) {
  return std::exchange(std::ranges::find(map.nodes, node, &NodeEntry::id)->draining, draining);
}

}  // namespace

absl::StatusOr<AdminResponse> Drain(ClusterMap& map, std::string_view node) {
  const auto alive = [&](const NodeEntry& entry) { return map.IsAlive(entry.id) ? 1 : 0; };
  LG_ASSIGN_OR_RETURN(const NodeEntry* const entry, Resolve(map, node, alive));
  const std::string name = map.Describe(entry->id);
  if (entry->draining) return AdminResponse{{name + " is already draining"}, entry->id};
  NodeIds others = UsableNodes(map);
  std::erase(others, entry->id);
  if (others.size() < map.replicas) {
    return FailedPrecondition(
        "cannot drain {}: the grid keeps {} of each partition, and would have {} to put them on; "
        "start another node first",
        name, Count(map.replicas, "replica"), Count(others.size(), "node"));
  }
  SetDraining(map, entry->id, true);
  return AdminResponse{{name + " is draining"}, entry->id};
}

absl::StatusOr<AdminResponse> Undrain(ClusterMap& map, std::string_view node) {
  const auto alive_or_draining = [&](const NodeEntry& entry) {
    return (map.IsAlive(entry.id) ? 2 : 0) + (entry.draining ? 1 : 0);
  };
  LG_ASSIGN_OR_RETURN(const NodeEntry* const entry, Resolve(map, node, alive_or_draining));
  const bool was_draining = SetDraining(map, entry->id, false);
  return AdminResponse{{map.Describe(entry->id) +
                        (was_draining ? " may hold partitions again" : " was not draining")},
                       entry->id};
}

absl::StatusOr<AdminResponse> Forget(ClusterMap& map, std::string_view node) {
  LG_ASSIGN_OR_RETURN(const NodeEntry* const entry, ResolveDead(map, node));
  const NodeId id = entry->id;
  const std::string name = map.Describe(id);
  if (map.FindMember(id) != nullptr) {
    return FailedPrecondition("cannot forget {}: it is running; drain it and stop it first", name);
  }
  const PartitionIds orphans = PartitionsWhere(map, [&](const Placement& placement) {
    return Contains(placement.in_sync, id) && IsOrphaned(map, placement);
  });
  if (!orphans.empty()) {
    return FailedPrecondition(
        "cannot forget {}: it has the latest writes to {}, and no live node does; start it again, "
        "or give those writes up with \"livegrid recover\"",
        name, NamePartitions(orphans));
  }
  AdminResponse response{{fmt::format("{} (id {}) is forgotten", name, Raw(id))}, id};
  const PartitionIds held =
      PartitionsWhere(map, [&](const Placement& placement) { return placement.Involves(id); });
  if (!held.empty()) {
    response.lines.push_back(fmt::format("other nodes take its place in {}", NamePartitions(held)));
  }
  std::erase_if(map.nodes, [&](const NodeEntry& other) { return other.id == id; });
  return response;
}

bool HoldsLease(const ClusterMap& map, std::string_view node) {
  const absl::StatusOr<const NodeEntry*> entry = ResolveDead(map, node);
  return entry.ok() && map.FindMember((*entry)->id) != nullptr;
}

}  // namespace livegrid::gateway
