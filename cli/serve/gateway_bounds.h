#pragma once

#include <memory>

#include "cli/serve/server_flags.h"
#include "cli/serve/server_process.h"
#include "gateway/adapters/grpc/grpc_server.h"
#include "gateway/commons.h"

namespace livegrid::cli {

// What the flags and the access file allow the clients of a process's gateways.
struct GatewayBounds {
  // Starts to watch the process's memory, so there is only one. Its security has been loaded.
  GatewayBounds(const GatewaySettings& settings, ServerProcess& process);

  gateway::DoorSettings door;
  gateway::GatewayLimits limits;
  std::shared_ptr<gateway::Commons> commons;
};

}  // namespace livegrid::cli
