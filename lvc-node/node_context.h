#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string_view>

#include "common/api/bus.h"
#include "common/api/coordinator.h"
#include "common/api/replica_api.h"
#include "common/base/counters.h"
#include "common/base/executor.h"
#include "common/base/latest.h"
#include "common/base/tuning.h"
#include "lvc-node/commit/journal_writer.h"
#include "lvc-node/news.h"
#include "lvc-node/partition/journal.h"
#include "lvc-node/shortage.h"

namespace livegrid::node {

// What a node needs when it has a journal to itself and peers in other processes. Every function is
// set, and is called on the node's loop.
struct Clustering {
  PeerDirectory& peers;
  // Each new version of the map, to be saved in due course.
  std::function<void(const ClusterMapPtr&)> remember;
  std::function<void(const News&)> say;
  // The node has stopped serving for good, and its process should end. Called once.
  std::function<void(const absl::Status&)> halt;
  // How long a dead node's replicas are left for it to come back to.
  Duration replace_after = std::chrono::seconds(30);
  uint64_t copy_bytes_per_second = 64 * limits::kMiB;
};

// What a node runs on. All of it outlives the node.
struct NodeContext {
  // Counts and logs "cannot JOB: CAUSE".
  void ReportFault(std::string_view job, const absl::Status& cause) const {
    counters.Add(Counter::kStorageFaults);
    warn(WithContext(fmt::format("cannot {}", job), cause));
  }
  Shortage CurrentShortage() const { return shortage ? *shortage->Get() : Shortage(); }

  Executor& loop;    // Owns the node.
  Executor& helper;  // Reads the journal and saves checkpoints.
  Journal& journal;
  JournalWriter& journal_writer;
  BusWriter& bus;
  Coordinator& coordinator;
  Counters& counters;
  // Told, on `loop`, of a fault of the disk that the node outlives.
  std::function<void(const absl::Status&)> warn;
  Retention retention;
  Tuning tuning;
  // Null in `serve`, where placement is fixed and several nodes share all but `loop`.
  const Clustering* cluster = nullptr;
  LatestPtr<Shortage> shortage;  // Null if nothing watches the memory and the disk.
};

}  // namespace livegrid::node
