#pragma once

#include <memory>

#include "common/base/executor.h"
#include "common/wire/system/address.h"

namespace livegrid::test {

// Stands in for an etcd 3.6.2 that is empty and idle, where that differs from the etcd that the
// other tests run. It serves on a free loopback port until it is destroyed.
class LaterEtcd {
 public:
  // A learner refuses every call.
  static std::unique_ptr<LaterEtcd> StartLearner();
  // `on_progress` runs, on any thread, whenever it answers a watch's request for progress.
  static std::unique_ptr<LaterEtcd> StartVoter(Task on_progress);
  virtual ~LaterEtcd() = default;

  virtual Address endpoint() const = 0;
};

}  // namespace livegrid::test
