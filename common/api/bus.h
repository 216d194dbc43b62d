#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "common/base/executor.h"
#include "common/data/change_record.h"
#include "common/data/position.h"

namespace livegrid {

// One tick of one node.
struct Publication {
  std::vector<ChangeRecord> records;  // Committed, and in order within each partition.
  std::vector<PartitionMark> heads;   // A heartbeat, which reveals a lost last record.
};

// Carries each committed record from its node to every gateway. It may lose, repeat and reorder
// publications: listeners repair from the journal. Thread-safe.
class Bus {
 public:
  // Used and destroyed on the executor that it listens on.
  class Listener {
   public:
    virtual ~Listener() = default;
    // How many bytes of records this listener has received and not yet matched.
    virtual void ReportBacklog(size_t bytes) = 0;
  };

  virtual ~Bus() = default;

  virtual void Publish(Publication publication) = 0;
  virtual std::unique_ptr<Listener> Listen(Executor& executor,
                                           Callback<const Publication&> on_publication) = 0;

  // Whether some listener is over limits::kFeedBacklogBytes, counting what is on its way there.
  // Nodes admit no writes meanwhile. Always false on a bus without backpressure.
  virtual bool Congested() const = 0;
};

}  // namespace livegrid
