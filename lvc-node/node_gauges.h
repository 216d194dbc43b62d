#pragma once

#include "common/base/counters.h"
#include "lvc-node/replica/replicas.h"

namespace livegrid::node {

// One node's part of the process's gauges.
class NodeGauges {
 public:
  explicit NodeGauges(Counters& counters) : counters_(counters) {}

  void Update(const Replicas& replicas, size_t waiting_write_bytes);

 private:
  Counters& counters_;
  GaugePart waiting_{counters_, Counter::kWaitingWriteBytes};
  GaugePart uncommitted_{counters_, Counter::kUncommittedBytes};
  GaugePart lag_{counters_, Counter::kReplicationLag};
  GaugePart led_{counters_, Counter::kPartitionsLed};
  GaugePart under_replicated_{counters_, Counter::kUnderReplicated};
  GaugePart stalled_{counters_, Counter::kPartitionsStalled};
};

}  // namespace livegrid::node
