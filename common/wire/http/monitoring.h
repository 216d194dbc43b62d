#pragma once

#include <functional>

#include "common/base/counters.h"
#include "common/base/status.h"
#include "common/wire/http/http_server.h"

namespace livegrid {

// Serves GET and HEAD of /healthz, /readyz (503 and the cause, while `ready` gives an error) and
// /metrics (Prometheus text). `ready` runs on the server's thread; `counters` must outlive the
// server.
HttpHandler MonitoringRoutes(const Counters& counters, std::function<absl::Status()> ready);

}  // namespace livegrid
