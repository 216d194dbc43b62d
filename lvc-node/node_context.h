#pragma once

#include <functional>

#include "common/api/bus.h"
#include "common/api/coordinator.h"
#include "common/base/counters.h"
#include "common/base/executor.h"
#include "common/base/tuning.h"
#include "lvc-node/journal_writer.h"
#include "lvc-node/partition/journal.h"

namespace livegrid::node {

// What a node runs on. All of it outlives the node, and several nodes may share all but `loop`.
struct NodeContext {
  Executor& loop;    // Owns the node.
  Executor& helper;  // Reads the journal and saves checkpoints.
  Journal& journal;
  JournalWriter& journal_writer;
  Bus& bus;
  Coordinator& coordinator;
  Counters& counters;
  // Told, on `loop`, of a failed checkpoint or trim. The node goes on and tries again later.
  std::function<void(const absl::Status&)> warn;
  Retention retention;
  Tuning tuning;
};

}  // namespace livegrid::node
