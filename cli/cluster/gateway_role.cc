#include "cli/cluster/gateway_role.h"

#include <set>
#include <utility>

#include "cli/process/log.h"
#include "common/wire/grpc_link.h"
#include "common/wire/system/entropy.h"
#include "common/wire/system/run_on.h"

namespace livegrid::cli {
namespace {

// A node without a lease may be cut off from etcd alone, and still be publishing.
std::vector<std::string> BusSources(const ClusterMap& map) {
  std::set<std::string> urls;
  for (const NodeEntry& node : map.nodes) {
    if (!node.bus.empty()) urls.insert(node.bus);
  }
  return {urls.begin(), urls.end()};
}

void LogStaleness(const absl::Status& cause) {
  if (cause.ok()) return LogInfo("subscribers are live again");
  LogWarning("subscribers are stale: {}", Message(cause));
}

}  // namespace

GatewayRole::GatewayRole(GatewayRoleSettings settings, ServerProcess& process)
    : settings_(std::move(settings)),
      process_(process),
      doors_(settings_.gateway, settings_.ports, process) {}

absl::Status GatewayRole::Run() {
  absl::Status status = Serve();
  doors_.Stop();
  etcd_.Close();
  status.Update(process_.failure());
  return status;
}

absl::Status GatewayRole::Serve() {
  LG_ASSIGN_OR_RETURN(const Address address, doors_.Listen());
  LogInfo("listening on {}", address.ToString());
  WatchGrid();
  if (process_.Await(grid_found_)) {
    StartGateways(Address{settings_.advertised_host, address.port}.ToString());
    LogInfo("serving");
  }
  process_.AwaitStop();
  return absl::OkStatus();
}

void GatewayRole::WatchGrid() {
  bus_ = ZmqBusReader::Start(
      {.multicast_interface = settings_.multicast_interface,
       .warn = [](const absl::Status& cause) { LogWarning("{}", Message(cause)); },
       .secret = process_.security().grid_secret()},
      process_.counters());
  process_.SetProbe([this] { return etcd_.Excuse("looking for the grid"); });
  etcd_.Connect(settings_.etcd);
  Executor& loop = doors_.loop(0);
  RunOn(loop, [&] {
    watch_ = etcd_.coordinator().Watch(loop, [this](const ClusterMapPtr& map) { OnMap(map); });
  });
}

void GatewayRole::OnMap(const ClusterMapPtr& map) {
  if (map_ != nullptr && map->exists() && map->grid != map_->grid) {
    return process_.Fail(FailedPrecondition(
        "etcd now has another grid, {:016x}, and this gateway has served grid {:016x}; start it "
        "again to serve the new one",
        Raw(map->grid), Raw(map_->grid)));
  }
  // The gateways ignore the same maps.
  const bool missing = !map->exists() || (map_ != nullptr && map->version < map_->version);
  const bool was_missing = std::exchange(grid_missing_, missing);
  if (missing) {
    if (!was_missing) SayWhatIsMissing(*map);
    return;
  }
  if (map_ == nullptr || was_missing) LogInfo("found grid {:016x}", Raw(map->grid));
  if (std::exchange(map_, map) == nullptr) grid_found_.Set();
}

void GatewayRole::SayWhatIsMissing(const ClusterMap& map) const {
  if (map_ == nullptr) {
    const std::string excuse =
        fmt::format("waiting for an lvc-node to create the grid at {}", settings_.etcd.prefix);
    LogInfo("{}", excuse);
    process_.SetProbe([this, excuse] { return etcd_.Excuse(excuse); });
  } else {
    LogWarning(
        "etcd {}; going on with version {} of the cluster map, until \"livegrid recover\" "
        "rebuilds it",
        map.exists() ? fmt::format("has gone back to version {}", Raw(map.version))
                     : "has lost the grid",
        Raw(map_->version));
  }
}

void GatewayRole::StartGateways(const std::string& name) {
  ClusterMapPtr map;
  RunOn(doors_.loop(0), [&] { map = map_; });
  const std::function<void(const ClusterMap&)> follow_nodes = [this](const ClusterMap& latest) {
    bus_->SetSources(BusSources(latest));
  };
  follow_nodes(*map);
  std::vector<GatewayHost*> gateways;
  lanes_.resize(doors_.loop_count());
  for (Lane& lane : lanes_) {
    GrpcLoop& loop = doors_.loop(gateways.size());
    RunOn(loop, [&] {
      lane.dialer =
          MakeGrpcDialer(loop, {process_.security().cluster(), process_.security().grid_secret()});
      lane.nodes = std::make_unique<RemoteNodes>(loop, *lane.dialer);
      lane.gateway =
          gateway::StartGateway({.loop = loop,
                                 .nodes = *lane.nodes,
                                 .bus = *bus_,
                                 .coordinator = etcd_.coordinator(),
                                 .counters = process_.counters(),
                                 .limits = doors_.limits(),
                                 .name = name,
                                 .seed = Entropy(),
                                 .backpressure = settings_.gateway.backpressure,
                                 .functions = settings_.functions.get(),
                                 .on_map = gateways.empty() ? follow_nodes : nullptr,
                                 .on_staleness = gateways.empty() ? LogStaleness : nullptr,
                                 .coordinator_health = [this] { return etcd_.health(); },
                                 .commons = doors_.commons()},
                                map);
    });
    gateways.push_back(lane.gateway.get());
  }
  doors_.Open(gateways, [this](size_t loop) { return lanes_[loop].gateway->Readiness(); });
}

}  // namespace livegrid::cli
