#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/api/visit.h"
#include "common/base/counters.h"
#include "common/base/latest.h"
#include "common/base/limits.h"
#include "common/base/status.h"
#include "common/wire/grpc_loop.h"
#include "common/wire/system/connection_limit.h"
#include "common/wire/tls/tls_files.h"

namespace livegrid::gateway {

struct DoorSettings {
  LatestPtr<TlsMaterial> tls;  // Null for none.
  ConnectionLimit connections{limits::kConnections};
  Counters* counters = nullptr;  // For those; may be null.
};

// Serves livegrid.v1.Grid, reflection and health from a fixed set of loops, which are the only
// threads that poll the network. Streams are dealt to the loops in turn and stay where they start.
//
// Call it from one thread that is not one of its loops.
class GrpcServer {
 public:
  // The loops run from here on, and may be given other work. `address` is HOST:PORT.
  GrpcServer(std::string address, size_t loops, DoorSettings settings = {});
  ~GrpcServer();

  size_t loop_count() const;
  GrpcLoop& executor(size_t loop);
  std::vector<Executor*> executors();

  // Listens, and returns the port. Until Serve, calls end with what `excuse` gives on their loop.
  absl::StatusOr<uint16_t> Listen(const std::function<absl::Status()>& excuse);
  // gateways[i] is used on loop i only, until Close. There the health service asks `is_ready(i)`,
  // if it is given.
  void Serve(std::span<GatewayHost* const> gateways,
             const std::function<bool(size_t)>& is_ready = nullptr);
  // Both at once. None of the three is called twice.
  absl::StatusOr<uint16_t> Start(std::span<GatewayHost* const> gateways);

  // Stops listening, ends every call with kUnavailable and destroys its stream on its loop. The
  // gateways are not used again; the loops go on.
  void Close();
  // Closes, then ends the loops and destroys their waiting tasks. Later posts are dropped.
  void Stop();

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace livegrid::gateway
