#pragma once

#include <cstddef>
#include <cstdint>

#include "common/base/latest.h"
#include "common/base/tuning.h"
#include "gateway/gateway.h"
#include "lvc-node/partition/journal.h"
#include "lvc-node/shortage.h"
#include "tests/simulation/cluster/world/lossy_bus.h"
#include "tests/simulation/cluster/world/network.h"
#include "tests/simulation/cluster/world/simulated_etcd.h"
#include "tests/simulation/cluster/world/world.h"

namespace livegrid::test {

// A lie that the harness's adapters tell the product, to show that the checkers notice.
enum class Sabotage : uint8_t {
  kNone,
  kCommit,   // Followers seem to have an append before it has even been sent.
  kFencing,  // Followers seem to accept whatever a deposed primary asks.
  kRetry,    // A write that a client sends again has lost its identity.
};

struct ClusterOptions {
  uint64_t seed = 1;
  size_t nodes = 3;  // That start at once, as do the gateways.
  size_t gateways = 1;
  size_t zones = 1;  // Node i is in zone i % zones.
  uint16_t partitions = 4;
  uint16_t replicas = 2;
  uint16_t min_in_sync = 1;
  Duration replace_after = 30s;
  uint64_t copy_bytes_per_second = 64 * limits::kMiB;
  Tuning tuning;
  node::Retention retention;
  LatestPtr<node::Shortage> shortage;  // Of every node.
  gateway::GatewayLimits limits;
  bool backpressure = false;
  Sabotage sabotage = Sabotage::kNone;
};

// All that is around the processes of a cluster.
struct Site {
  ClusterOptions options;
  World world{options.seed};
  Network network{world};
  LossyBus bus{world};
  SimulatedEtcd etcd{world};
};

}  // namespace livegrid::test
