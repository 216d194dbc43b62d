#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/cluster/etcd_link.h"
#include "cli/role/doors.h"
#include "cli/role/server_flags.h"
#include "cli/role/server_process.h"
#include "common/link/remote_nodes.h"
#include "common/wire/zmq/zmq_bus.h"

namespace livegrid::cli {

struct GatewayRoleSettings {
  EtcdOptions etcd;
  Ports ports;
  std::string advertised_host;
  std::string multicast_interface;
  GatewaySettings gateway;
  std::shared_ptr<const NativeFunctions> functions;
};

// A gateway on each of several loops, and the adapters that they share. The first loop also follows
// the map for the process as a whole.
class GatewayRole {
 public:
  GatewayRole(GatewayRoleSettings settings, ServerProcess& process);

  // The gateway's whole life, on the main thread, until the process is told to stop or fails.
  absl::Status Run();

 private:
  struct Lane {
    std::unique_ptr<Dialer> dialer;
    std::unique_ptr<RemoteNodes> nodes;
    std::unique_ptr<gateway::Gateway> gateway;
  };

  absl::Status Serve();
  void WatchGrid();
  void OnMap(const ClusterMapPtr& map);
  void SayWhatIsMissing(const ClusterMap& map) const;
  void StartGateways(const std::string& name);

  GatewayRoleSettings settings_;
  ServerProcess& process_;
  Event grid_found_;

  // The loops come first, since everything else may post to them as it is destroyed.
  Doors doors_;
  EtcdLink etcd_{process_.counters()};
  std::unique_ptr<ZmqBusReader> bus_;
  std::vector<Lane> lanes_;

  // These belong to the first loop.
  ClusterMapPtr map_;  // The latest of the grid; null until there is one.
  bool grid_missing_ = false;
  std::unique_ptr<Coordinator::Handle> watch_;
};

}  // namespace livegrid::cli
