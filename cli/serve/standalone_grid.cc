#include "cli/serve/standalone_grid.h"

#include <algorithm>

#include "cli/process/log.h"
#include "common/wire/direct/direct_gateway.h"
#include "common/wire/system/entropy.h"
#include "common/wire/system/run_on.h"

namespace livegrid::cli {
namespace {

constexpr size_t kDefaultPartitions = 16;

// The nodes share one journal, so partitions are dealt anew at each start.
void DealPartitions(size_t loops, ClusterMap& map) {
  map.nodes.clear();
  map.planned_for.clear();
  for (size_t i = 0; i < std::min(loops, map.partitions.size()); ++i) {
    map.nodes.push_back({static_cast<NodeId>(i + 1), fmt::format("local-{}", i)});
    map.planned_for.push_back(map.nodes.back().id);
  }
  for (size_t i = 0; i < map.partitions.size(); ++i) {
    map.partitions[i] = Placement::On(map.nodes[i % loops].id);
  }
}

}  // namespace

StandaloneGrid::StandaloneGrid(StorageSettings storage, const GatewaySettings& gateway,
                               const Ports& ports, const NativeFunctions& functions,
                               ServerProcess& process)
    : storage_(std::move(storage)),
      functions_(functions),
      process_(process),
      doors_(gateway, ports, process),
      bus_(gateway.backpressure) {}

absl::StatusOr<ClusterMap> StandaloneGrid::OpenStorage() {
  LG_ASSIGN_OR_RETURN(node::DataDirectory directory, node::DataDirectory::Open(storage_.data_dir));
  directory_.emplace(std::move(directory));
  LG_ASSIGN_OR_RETURN(const std::optional<Buffer> stored, directory_->LoadMap());
  ClusterMap map = ClusterMap::Create(
      storage_.partitions != 0 ? storage_.partitions : kDefaultPartitions, Entropy());
  if (stored) {
    LG_ASSIGN_OR_RETURN(map, ClusterMap::Decode(*stored));
  } else {
    LG_RETURN_IF_ERROR(directory_->SaveMap(map.Encode()));
  }
  if (storage_.partitions != 0 && storage_.partitions != map.partitions.size()) {
    return FailedPrecondition(
        "the grid in {} has {} partitions, not {}; the count is fixed when a grid is created",
        storage_.data_dir, map.partitions.size(), storage_.partitions);
  }
  LG_ASSIGN_OR_RETURN(journal_, directory_->OpenJournal(map.partitions.size()));
  return map;
}

absl::StatusOr<Address> StandaloneGrid::Start() {
  LG_ASSIGN_OR_RETURN(Address address, doors_.Listen());
  LG_ASSIGN_OR_RETURN(ClusterMap next, OpenStorage());
  next.BeginHistory(HistoryId{Entropy()},
                    [&](PartitionId partition) { return journal_->Head(partition); });
  DealPartitions(doors_.loop_count(), next);
  const auto map = std::make_shared<const ClusterMap>(std::move(next));
  journal_writer_.emplace(*journal_, journal_loop_, storage_.sync, counters_,
                          [this](const absl::Status& cause) { process_.Fail(cause); });
  process_.resources().WatchDisk(storage_.data_dir, storage_.disk_reserve);
  coordinator_.emplace(*map, helper_,
                       [this](const Buffer& encoded) { return directory_->SaveMap(encoded); });

  // Recovery reads the journal, so the helper, which otherwise does, waits until it is over.
  absl::Status started;
  RunOn(helper_, [&] { started = StartNodes(map, 0); });
  LG_RETURN_IF_ERROR(started);
  StartGateways(map);
  return address;
}

// The new history is saved only if every node recovers, so that a refused directory keeps its map.
// No record may come before it, not even an expiry: so each node's loop is held until then.
// NOLINTNEXTLINE(misc-no-recursion): once for each loop.
absl::Status StandaloneGrid::StartNodes(const ClusterMapPtr& map, size_t first) {
  if (first == map->nodes.size()) return directory_->SaveMap(map->Encode());
  absl::Status status;
  RunOn(doors_.loop(first), [&] {
    status = StartNode(map, first);
    if (!status.ok()) return;
    status = StartNodes(map, first + 1);
    if (!status.ok()) nodes_.pop_back();
  });
  return status;
}

absl::Status StandaloneGrid::StartNode(const ClusterMapPtr& map, size_t index) {
  node::NodeContext context{
      .loop = doors_.loop(index),
      .helper = helper_,
      .journal = *journal_,
      .journal_writer = *journal_writer_,
      .bus = bus_,
      .coordinator = *coordinator_,
      .counters = counters_,
      .warn = [](const absl::Status& cause) { LogWarning("{}", Message(cause)); },
      .retention = storage_.retention,
      .shortage = process_.resources().shortage()};
  LG_ASSIGN_OR_RETURN(auto node, node::Node::Start(map->nodes[index].id, map, std::move(context)));
  nodes_.push_back(std::move(node));
  return absl::OkStatus();
}

void StandaloneGrid::StartGateways(const ClusterMapPtr& map) {
  std::vector<GatewayHost*> hosts;
  for (size_t i = 0; i < doors_.loop_count(); ++i) {
    Executor& loop = doors_.loop(i);
    DirectNodes& nodes = *directories_.emplace_back(std::make_unique<DirectNodes>(loop));
    for (size_t n = 0; n < nodes_.size(); ++n) {
      nodes.Add(map->nodes[n].id, *nodes_[n], doors_.loop(n));
    }
    RunOn(loop, [&] {
      gateways_.push_back(gateway::StartGateway({.loop = loop,
                                                 .nodes = nodes,
                                                 .bus = bus_,
                                                 .coordinator = *coordinator_,
                                                 .counters = counters_,
                                                 .limits = doors_.limits(),
                                                 .name = "local",
                                                 .seed = Entropy(),
                                                 .functions = &functions_,
                                                 .commons = doors_.commons()},
                                                map));
    });
    hosts.push_back(gateways_.back().get());
  }
  doors_.Open(hosts, [](size_t /*loop*/) { return absl::OkStatus(); });
}

std::unique_ptr<GatewayApi> StandaloneGrid::GatewayFor(Executor& loop) {
  const size_t turn = next_gateway_++ % gateways_.size();
  return std::make_unique<DirectGateway>(loop, *gateways_[turn], doors_.loop(turn));
}

absl::Status StandaloneGrid::Stop() {
  if (std::exchange(stopped_, true)) return absl::OkStatus();
  doors_.Stop();
  journal_loop_.Stop();
  helper_.Stop();
  return journal_ ? journal_->Close() : absl::OkStatus();
}

}  // namespace livegrid::cli
