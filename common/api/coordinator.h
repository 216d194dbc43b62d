#pragma once

#include <memory>

#include "common/api/cluster_map.h"
#include "common/base/executor.h"
#include "common/base/status.h"

namespace livegrid {

// Keeps the cluster map. Thread-safe; each callback runs on the executor given with it.
class Coordinator {
 public:
  // Ends a watch or a lease when destroyed. A watch's handle is destroyed on the watch's executor.
  class Handle {
   public:
    virtual ~Handle() = default;
  };

  virtual ~Coordinator() = default;

  // Delivers the current map and then later ones, in order. It may skip versions.
  virtual std::unique_ptr<Handle> Watch(Executor& executor, Callback<ClusterMapPtr> on_map) = 0;

  // Durably makes `next` the map, under the next version, if `next.version` is still the current
  // one, and fails with kAborted otherwise. `members` is ignored. When `done` runs, with either
  // answer, every watcher in this process has seen the map that decided it.
  virtual void CompareAndSwap(ClusterMap next, Executor& executor, Callback<absl::Status> done) = 0;

  // Lists `member` in the map while the lease lasts. Members change without a new version.
  virtual std::unique_ptr<Handle> Lease(ClusterMap::Member member) = 0;
};

}  // namespace livegrid
