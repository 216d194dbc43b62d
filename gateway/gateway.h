#pragma once

#include <memory>

#include "common/api/bus.h"
#include "common/api/coordinator.h"
#include "common/api/gateway_api.h"
#include "common/api/node_api.h"
#include "common/base/counters.h"
#include "common/base/limits.h"
#include "common/base/tuning.h"

namespace livegrid::gateway {

struct GatewayLimits {
  uint64_t session_queue_bytes = limits::kSessionQueueBytes;
  uint64_t all_queues_bytes = limits::kGatewayQueueBytes;  // Of the loops that share its counters.
  uint64_t result_bytes = limits::kResultBytes;
};

// What a gateway runs on. All of it outlives the gateway.
struct GatewayContext {
  Executor& loop;
  NodeDirectory& nodes;
  Bus& bus;
  Coordinator& coordinator;
  Counters& counters;
  GatewayLimits limits;
  Tuning tuning;
};

// A gateway on one loop: it routes writes, runs SQL and keeps subscriptions current, and stores
// nothing durable. A process runs one on each of its gateway loops; they share only the immutable
// records of the bus. It is made, used and destroyed on its loop. `map` is the latest.
std::unique_ptr<GatewayApi> StartGateway(const GatewayContext& context, ClusterMapPtr map);

}  // namespace livegrid::gateway
