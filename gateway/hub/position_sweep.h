#pragma once

#include <cstdint>

#include "gateway/feed/live_feed.h"
#include "gateway/hub/sessions.h"

namespace livegrid::gateway {

// While the live feed moves, sends each session its position about once a second, so that a quiet
// one's resume token advances. It tells a few at a time, so that events never wait long.
class PositionSweep {
 public:
  PositionSweep(Executor& executor, const LiveFeed& feed, const Sessions& sessions)
      : executor_(executor), feed_(feed), sessions_(sessions) {}

  void AfterPass(Time now) { step_.PullAt(now + StepTime()); }

 private:
  void Step();
  Duration StepTime() const;

  Executor& executor_;
  const LiveFeed& feed_;
  const Sessions& sessions_;
  uint64_t last_told_ = 0;  // 0 between sweeps.
  PositionPtr began_at_;
  Time due_;
  Trigger step_{executor_, [this] { Step(); }};
};

}  // namespace livegrid::gateway
