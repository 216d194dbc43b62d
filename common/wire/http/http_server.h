#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "common/base/counters.h"
#include "common/base/executor.h"
#include "common/base/latest.h"
#include "common/base/limits.h"
#include "common/base/status.h"
#include "common/wire/http/exchange.h"
#include "common/wire/system/address.h"
#include "common/wire/system/connection_limit.h"
#include "common/wire/tls/tls_files.h"

namespace livegrid {

// Runs on the server's thread, so it must not block.
using HttpHandler = std::function<void(std::unique_ptr<HttpExchange>)>;

struct HttpLimits {
  size_t header_bytes = limits::kHttpHeaderBytes;         // Above it, 431.
  ConnectionLimit connections{limits::kHttpConnections};  // Above it, 503.
  // For a header to arrive, for a body, and for a response to leave. Then the connection closes.
  Duration timeout = limits::kHttpTimeout;
};

// An HTTP/1.1 server on one thread of its own. Destroying it closes every connection, and the
// handler does not run afterwards.
class HttpServer {
 public:
  // It is listening when this returns. Port 0 picks a free port. With `tls` it speaks only HTTPS,
  // and each new connection gets the latest certificate; it asks the client for none.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const Address& address,
                                                           HttpHandler handler,
                                                           const HttpLimits& limits = {},
                                                           LatestPtr<TlsMaterial> tls = nullptr,
                                                           Counters* counters = nullptr);
  virtual ~HttpServer() = default;

  // With the port that was bound.
  virtual const Address& address() const = 0;
};

}  // namespace livegrid
