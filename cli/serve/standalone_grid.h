#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cli/role/doors.h"
#include "cli/role/server_flags.h"
#include "common/base/counters.h"
#include "common/wire/direct/direct_bus.h"
#include "common/wire/direct/direct_nodes.h"
#include "common/wire/direct/embedded_coordinator.h"
#include "common/wire/system/thread_loop.h"
#include "gateway/gateway.h"
#include "lvc-node/adapters/data_directory.h"
#include "lvc-node/node.h"

namespace livegrid::cli {

// Every role in one process, joined by direct adapters. Each loop runs a gateway and a node with a
// share of the partitions; they share the journal's thread and one helper thread.
class StandaloneGrid {
 public:
  // `process` fails if the journal can no longer be written. It and `functions` outlive the grid.
  StandaloneGrid(StorageSettings storage, const GatewaySettings& gateway, const Ports& ports,
                 const NativeFunctions& functions, ServerProcess& process);
  ~StandaloneGrid() { Stop().IgnoreError(); }

  // Takes the ports and the data directory, recovers and serves. Returns the gRPC address.
  absl::StatusOr<Address> Start();
  // Ends every call and thread, and makes the journal durable.
  absl::Status Stop();

  // These are for after Start.
  Coordinator& coordinator() { return *coordinator_; }
  // A gateway for a client on `loop`, which must destroy it before Stop, and last until then.
  std::unique_ptr<GatewayApi> GatewayFor(Executor& loop);

 private:
  absl::StatusOr<ClusterMap> OpenStorage();
  absl::Status StartNodes(const ClusterMapPtr& map, size_t first);
  absl::Status StartNode(const ClusterMapPtr& map, size_t index);
  void StartGateways(const ClusterMapPtr& map);

  StorageSettings storage_;
  const NativeFunctions& functions_;
  ServerProcess& process_;
  Counters& counters_ = process_.counters();

  // The executors come first, since everything else may post to them as it is destroyed.
  Doors doors_;
  ThreadLoop journal_loop_{"journal"};
  ThreadLoop helper_{"helper"};
  std::optional<node::DataDirectory> directory_;
  std::unique_ptr<node::DiskJournal> journal_;
  std::optional<node::JournalWriter> journal_writer_;
  std::optional<EmbeddedCoordinator> coordinator_;
  DirectBus bus_;
  std::vector<std::unique_ptr<node::Node>> nodes_;
  std::vector<std::unique_ptr<DirectNodes>> directories_;
  std::vector<std::unique_ptr<gateway::Gateway>> gateways_;
  size_t next_gateway_ = 0;
  bool stopped_ = false;
};

}  // namespace livegrid::cli
