#pragma once

#include <absl/container/btree_map.h>

#include <memory>
#include <vector>

#include "gateway/hub/convoy.h"
#include "gateway/hub/session_queues.h"

namespace livegrid::gateway {

// Gathers the subscriptions that need a snapshot into waves. Few scans run at once, and whatever
// arrives meanwhile shares the next. A wave also waits briefly for as long as it keeps growing, so
// a storm of subscriptions costs a handful of scans.
class Waves {
 public:
  using Running = std::vector<std::unique_ptr<Convoy>>;

  // Of every result. They never wait for a client, so no client could keep up with their waves.
  static constexpr uint64_t kResultsSerial = ~uint64_t{0};

  Waves(Executor& executor, const FeedContext& context)
      : executor_(executor),
        context_(context),
        retry_(executor, [this] { context_.wake.Pull(); }) {}

  // With `again`, its last attempt failed or was too slow: it waits a moment and shares its wave
  // only with its own sink, which then sets the pace.
  void Add(Subscription& subscription, bool again);
  // Starts the waves that may, and moves them to `running`.
  void Start(Running& running);

  // The subscription has a next condition. It stays on the live feed until its wave starts.
  void Modify(Subscription& subscription);
  void Forget(const Subscription& subscription) { modifying_.Remove(subscription); }
  // The live feed is at `live`, between passes.
  void StartModifying(Running& running, const PositionPtr& live);

 private:
  struct Key {
    TableId table{};
    uint64_t sink = 0;  // Its serial, if the wave is one sink's own.
    bool once = false;
    bool every_change = false;  // These cannot be merged, so they keep their client's pace.
    bool by_key = false;        // These need no scan, so they wait for none.
    // Those that its conditions call. A node that lacks one refuses the whole scan.
    std::vector<const NativeFunction*> natives;

    auto operator<=>(const Key&) const = default;
  };
  struct Forming {
    Key key;
    Time not_before;
    Time begun;
    std::unique_ptr<Convoy> convoy;
    size_t counted = 1;    // Its members at the last look. One alone has no reason to wait.
    bool growing = false;  // They were more than at the look before.
  };

  void CountMembers();
  bool IsReady(const Forming& wave);

  Executor& executor_;
  const FeedContext& context_;
  std::vector<std::unique_ptr<Forming>> forming_;  // Oldest first.
  absl::btree_map<Key, Forming*> by_key_;
  SessionQueues<Subscription> modifying_;
  Trigger retry_;
  // In the background, it takes turns with the commands that a session has yet to run.
  Trigger count_{executor_, [this] { CountMembers(); }};
};

}  // namespace livegrid::gateway
