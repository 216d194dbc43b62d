#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "common/base/executor.h"
#include "common/base/ids.h"
#include "common/base/status.h"

namespace livegrid::node {

// The calls of gateways whose cluster map is ahead of the node's. A map is usually moments away,
// but one from a coordinator that has gone another way never comes.
class MapWaiters {
 public:
  explicit MapWaiters(MapVersion version) : reached_(version) {}

  // Gives `then` OK once the node has this version, which may be at once, or kUnavailable after
  // limits::kCommitStall. Those for one version keep their order.
  template <typename Then>
  void Await(MapVersion version, Then then) {
    if (version <= reached_) return then(absl::OkStatus());
    waiters_.push_back({version, std::move(then)});
  }

  void Reach(MapVersion version);
  // Every limits::kHeartbeatInterval.
  void Beat();

 private:
  struct Waiter {
    MapVersion version{};
    Callback<absl::Status> then;
    int64_t beats = 0;
  };

  void Release();

  MapVersion reached_;
  std::vector<Waiter> waiters_;
};

}  // namespace livegrid::node
