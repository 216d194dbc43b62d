#include "lvc-node/map_waiters.h"

#include "common/base/limits.h"

namespace livegrid::node {

void MapWaiters::Reach(MapVersion version) {
  reached_ = version;
  Release();
}

void MapWaiters::Beat() {
  for (Waiter& waiter : waiters_) ++waiter.beats;
  Release();
}

void MapWaiters::Release() {
  for (Waiter& waiter : std::exchange(waiters_, {})) {
    if (waiter.version <= reached_) {
      waiter.then(absl::OkStatus());
    } else if (waiter.beats * limits::kHeartbeatInterval > limits::kCommitStall) {
      waiter.then(Unavailable("the gateway has version {} of the cluster map, and the node only {}",
                              Raw(waiter.version), Raw(reached_)));
    } else {
      waiters_.push_back(std::move(waiter));
    }
  }
}

}  // namespace livegrid::node
