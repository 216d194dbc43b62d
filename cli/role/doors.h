#pragma once

#include <functional>
#include <memory>
#include <span>

#include "cli/role/server_flags.h"
#include "cli/role/server_process.h"
#include "gateway/adapters/grpc/grpc_server.h"
#include "gateway/adapters/http/web_door.h"
#include "gateway/commons.h"

namespace livegrid::cli {

// How clients reach a process's gateways: the gRPC and HTTP doors, the loops behind them, and what
// the flags and the access file allow them. A process has one. For the main thread.
class Doors {
 public:
  // The loops run from here on. The process's security has been loaded.
  Doors(const GatewaySettings& settings, const Ports& ports, ServerProcess& process);

  size_t loop_count() const { return server_.loop_count(); }
  GrpcLoop& loop(size_t index) { return server_.executor(index); }
  // For each gateway.
  const gateway::GatewayLimits& limits() const { return limits_; }
  const std::shared_ptr<gateway::Commons>& commons() const { return commons_; }

  // Takes both ports, and returns that of gRPC. Until Open, calls end with why the process is not
  // ready.
  absl::StatusOr<Address> Listen();
  // gateways[i] serves on loop i, where `readiness(i)` is asked.
  void Open(std::span<GatewayHost* const> gateways,
            const std::function<absl::Status(size_t)>& readiness);
  // Ends every call, and then the loops.
  void Stop();

 private:
  absl::Status ListenForHttp(Address address);

  Ports ports_;
  ServerProcess& process_;
  gateway::GatewayLimits limits_;
  std::shared_ptr<gateway::Commons> commons_;
  HttpLimits http_limits_;
  gateway::GrpcServer server_;
  std::shared_ptr<gateway::WebDoor> web_;  // The process's HTTP server outlives this object.
};

}  // namespace livegrid::cli
