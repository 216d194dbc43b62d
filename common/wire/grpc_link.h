// Connections between the roles, each one bidirectional gRPC stream of livegrid.internal.v1.Link.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "common/api/connection.h"
#include "common/base/latest.h"
#include "common/wire/grpc_loop.h"
#include "common/wire/system/address.h"
#include "common/wire/tls/grid_secret.h"
#include "common/wire/tls/tls_files.h"

namespace livegrid {

// How the roles know each other. Each is null if it is not used, and a new connection gets the
// latest.
struct LinkSecurity {
  LatestPtr<TlsMaterial> tls;  // With a CA, so both ends are verified.
  LatestPtr<GridSecret> secret;
};

// Its connections are used on `loop`, and must be destroyed before the loop is.
std::unique_ptr<Dialer> MakeGrpcDialer(GrpcLoop& loop, LinkSecurity security = {});

// A node's port, and the loop that serves it on a thread of its own. Call it from another thread.
class GrpcLinkServer {
 public:
  // The port is open and the loop runs from here on. A port that is in use is an error.
  static absl::StatusOr<std::unique_ptr<GrpcLinkServer>> Listen(const Address& address,
                                                                LinkSecurity security = {});
  virtual ~GrpcLinkServer() = default;

  virtual uint16_t port() const = 0;
  virtual GrpcLoop& loop() = 0;

  // Until this is called, callers are told that the node is starting. `accept` runs on the loop.
  virtual void Serve(Callback<std::unique_ptr<Connection>> accept) = 0;
  // Ends every call and the loop, and destroys its waiting tasks. Later posts are dropped.
  // Connections may be destroyed afterwards, on any thread.
  virtual void Stop() = 0;
};

}  // namespace livegrid
