#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/cluster/etcd_link.h"
#include "cli/cluster/map_saver.h"
#include "cli/role/server_flags.h"
#include "cli/role/server_process.h"
#include "common/link/node_server.h"
#include "common/link/remote_nodes.h"
#include "common/wire/grpc_link.h"
#include "common/wire/system/thread_loop.h"
#include "common/wire/zmq/zmq_bus.h"
#include "lvc-node/adapters/data_directory.h"
#include "lvc-node/node.h"
#include "lvc-node/placement/joiner.h"

namespace livegrid::cli {

struct NodeSettings {
  EtcdOptions etcd;
  std::string name;
  std::string zone;
  Address listen;
  BusUrl bus;
  // The hosts that others are told, for `listen` and `bus`.
  std::string advertised_host;
  std::string advertised_bus_host;
  StorageSettings storage;
  uint16_t replicas = 0;  // For a new grid; zero is the default.
  uint16_t min_in_sync = 0;
  Duration replace_after = std::chrono::seconds(30);
  uint64_t move_bytes_per_second = 64 * limits::kMiB;
  std::shared_ptr<const NativeFunctions> functions;
};

// An lvc-node and its adapters: one loop, the journal's thread and a helper thread.
class NodeRole {
 public:
  // It notes in `settings` the ports that it takes. With `damage`, it starts from an empty journal.
  NodeRole(NodeSettings& settings, ServerProcess& process, absl::Status damage)
      : settings_(settings), process_(process), damage_(std::move(damage)) {}

  // The node's whole life, on the main thread, until the process is told to stop or fails.
  absl::Status Run();
  // Whether Run has failed because the journal or a checkpoint could not be read back.
  bool found_damage() const { return found_damage_; }

 private:
  absl::Status Open();
  absl::Status Serve();
  // Null if the process is to stop first.
  absl::StatusOr<ClusterMapPtr> Join();
  absl::StatusOr<node::JoinRequest> MakeJoinRequest() const;
  absl::Status Recover(const ClusterMapPtr& map);
  absl::Status OpenStorage(const ClusterMap& map);
  absl::Status StartNode(const ClusterMapPtr& map);
  void HandOver();
  absl::Status Stop();

  LinkSecurity link_security() const {
    return {process_.security().cluster(), process_.security().grid_secret()};
  }
  Executor& loop() { return server_->loop(); }

  NodeSettings& settings_;
  ServerProcess& process_;
  absl::Status damage_;
  bool found_damage_ = false;
  Event joined_;
  Event handed_over_;

  // The executors come first, since everything else may post to them as it is destroyed.
  std::unique_ptr<GrpcLinkServer> server_;
  ThreadLoop journal_loop_{"journal"};
  ThreadLoop helper_{"helper"};
  std::unique_ptr<ZmqBusWriter> bus_;
  EtcdLink etcd_{process_.counters()};
  std::optional<node::DataDirectory> directory_;
  std::optional<MapSaver> map_saver_;
  std::unique_ptr<node::DiskJournal> journal_;
  std::optional<node::JournalWriter> journal_writer_;
  std::unique_ptr<Dialer> dialer_;
  std::optional<RemoteNodes> peers_;
  std::optional<node::Clustering> clustering_;
  std::unique_ptr<node::Node> node_;
  std::optional<NodeServer> node_server_;
};

// Runs a NodeRole, and a second one to heal from the peers if the first finds its files damaged.
absl::Status RunNode(NodeSettings settings, ServerProcess& process);

}  // namespace livegrid::cli
