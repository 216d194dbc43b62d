#include "common/api/cluster_map.h"

#include <xxhash.h>

#include <random>
#include <utility>

#include "common/base/limits.h"

namespace livegrid {

ClusterMap ClusterMap::Create(size_t partitions, uint64_t seed) {
  std::mt19937_64 random(seed);
  ClusterMap map{.grid = GridId{random() | 1}, .history = HistoryId{random() | 1}};
  map.partitions.resize(partitions);
  map.catalogue.partitions = static_cast<uint16_t>(partitions);
  // A batch names its table by id alone, so one meant for an earlier grid must not fit this one.
  map.catalogue.next_id = static_cast<TableId>(1 + (random() % (1U << 30)));
  return map;
}

ClusterMapPtr ClusterMap::With(std::vector<ClusterMember> others) const {
  auto copy = std::make_shared<ClusterMap>(*this);
  copy->members = std::move(others);
  return copy;
}

const NodeEntry* ClusterMap::FindNode(NodeId node) const {
  const auto found = std::ranges::find(nodes, node, &NodeEntry::id);
  return found == nodes.end() ? nullptr : &*found;
}

const ClusterMember* ClusterMap::FindMember(NodeId node) const {
  const auto found = std::ranges::find(members, node, &ClusterMember::node);
  return node == kNoNode || found == members.end() ? nullptr : &*found;
}

bool ClusterMap::IsIn(ClusterMember::Phase phase, NodeId node) const {
  const ClusterMember* member = FindMember(node);
  return member != nullptr && member->phase == phase;
}

void ClusterMap::Advance() {
  version = Next(version);
  const Buffer bytes = Encode();
  if (stamps.size() >= limits::kMapStamps) stamps.erase(stamps.begin());
  stamps.push_back(static_cast<uint32_t>(XXH3_64bits(bytes.data(), bytes.size())));
}

bool ClusterMap::HasBeenReplaced(const NodeEntry& node) const {
  const auto place = std::ranges::find(nodes, node.id, &NodeEntry::id);
  return !IsAlive(node.id) && std::any_of(place, nodes.end(), [&](const NodeEntry& other) {
    return other.name == node.name && IsAlive(other.id);
  });
}

std::string ClusterMap::Describe(NodeId node) const {
  const NodeEntry* entry = FindNode(node);
  if (entry == nullptr) return fmt::format("the forgotten node {}", Raw(node));
  return fmt::format("{}node \"{}\"", HasBeenReplaced(*entry) ? "the former directory of " : "",
                     Excerpt(entry->name));
}

void ClusterMap::BeginHistory(HistoryId next, absl::FunctionRef<Sequence(PartitionId)> head) {
  Position& end = ancestors.emplace_back();
  end.history = std::exchange(history, next);
  for (PartitionId id{}; Raw(id) < partitions.size(); id = Next(id)) {
    end.sequences.push_back(head(id));
  }
  if (ancestors.size() > limits::kAncestors) ancestors.erase(ancestors.begin());
  catalogue.restore = {};
}

void ClusterMap::RenewHistory(HistoryId next) {
  history = next;
  history_version = Next(version);
  ancestors.clear();
}

void ClusterMap::BreakHistory(HistoryId next) {
  RenewHistory(next);
  if (std::exchange(catalogue.restore, {}).id != HistoryId{}) catalogue_version = Next(version);
  for (Placement& placement : partitions) placement.Promote(placement.primary);
}

std::optional<Position> ClusterMap::Inherit(Position position) const {
  const auto holds_it = [&](const Position& end) { return end.Covers(position); };
  if (position.history != history && std::ranges::none_of(ancestors, holds_it)) return std::nullopt;
  position.history = history;
  return position;
}

absl::Status ClusterMap::CheckFollows(const ClusterMap& earlier) const {
  constexpr std::string_view kRebuild =
      "if etcd has lost its data, stop every node and run \"livegrid recover --etcd ADDR "
      "--data-dir DIR\"";
  if (!exists()) {
    return FailedPrecondition(
        "etcd has no grid, but this node belongs to grid {:016x}; check --etcd, or {}",
        Raw(earlier.grid), kRebuild);
  }
  if (grid != earlier.grid) {
    return FailedPrecondition(
        "etcd has grid {:016x}, but this node's data directory belongs to another grid, {:016x}; "
        "check --etcd and --data-dir",
        Raw(grid), Raw(earlier.grid));
  }
  const bool was_rebuilt_since = rebuilt_from && rebuilt_from != earlier.rebuilt_from;
  const MapVersion known = was_rebuilt_since ? *rebuilt_from : version;
  if (known < earlier.version) {
    return FailedPrecondition(
        "etcd has gone back: it knows version {} of the cluster map, and this node has seen "
        "version "
        "{}; {} with this node's directory",
        Raw(known), Raw(earlier.version), kRebuild);
  }
  const uint64_t since = Raw(version) - Raw(earlier.version);
  if (was_rebuilt_since || since >= stamps.size() || earlier.stamps.empty() ||
      stamps.rbegin()[static_cast<ptrdiff_t>(since)] == earlier.stamps.back()) {
    return absl::OkStatus();
  }
  return FailedPrecondition(
      "etcd has gone back and then another way: its version {} of the cluster map is not the one "
      "that this node has seen; {} with this node's directory",
      Raw(earlier.version), kRebuild);
}

}  // namespace livegrid
