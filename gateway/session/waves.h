#pragma once

#include <absl/container/btree_map.h>

#include <memory>
#include <vector>

#include "gateway/session/follower.h"

namespace livegrid::gateway {

// Gathers the subscriptions that need a snapshot into waves. Few scans run at once, and whatever
// arrives meanwhile shares the next, so a storm of subscriptions costs a handful of scans.
class Waves {
 public:
  Waves(Executor& executor, const FeedContext& context)
      : executor_(executor),
        context_(context),
        retry_(executor, [this] { context_.wake.Pull(); }) {}

  // With `again`, its last attempt failed or was too slow: it waits a moment and shares its wave
  // only with its own session, which then sets the pace.
  void Add(Subscription& subscription, bool again);
  // Starts the waves that may, and moves them to `running`.
  void Start(std::vector<std::unique_ptr<Follower>>& running);

 private:
  struct Key {
    TableId table{};
    uint64_t session = 0;  // Its serial, if the wave is one session's own.
    bool once = false;
    bool by_key = false;  // These need no scan, so they wait for none.

    auto operator<=>(const Key&) const = default;
  };
  struct Forming {
    Key key;
    Session* session = nullptr;
    Time not_before;
    std::unique_ptr<Follower> follower;
  };

  bool IsReady(const Forming& wave);

  Executor& executor_;
  const FeedContext& context_;
  std::vector<std::unique_ptr<Forming>> forming_;  // Oldest first.
  absl::btree_map<Key, Forming*> by_key_;
  Trigger retry_;
};

}  // namespace livegrid::gateway
