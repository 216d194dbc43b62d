#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "gateway/feed/change_feed.h"
#include "gateway/routing/router.h"

namespace livegrid::gateway {

// Tells whether the live feed can vouch for its subscribers' copies. It cannot once a partition has
// been silent, or has had a gap that is not yet wholly filled, for limits::kFeedSilence. When the
// bus is silent it asks the primary itself, so a broken bus only makes the feed slow.
//
// Time is counted in ticks, so a pause of this loop is not taken for silence.
class FeedWatch {
 public:
  // `wake` is pulled when a primary has answered.
  FeedWatch(Router& router, ChangeFeed& feed, Trigger& wake);

  void Hear(const Publication& publication);
  // Every limits::kHeartbeatInterval, with where the live feed is heading; null if it has no start.
  // Returns whether it has just gone stale.
  bool Tick(const Position* live);

  // OK, or why copies may be behind. It is OK again once the feed has caught up.
  const absl::Status& staleness() const { return staleness_; }
  // Returns whether it has just ceased to be stale.
  bool CheckCaughtUp(const Position& live);

 private:
  struct Partition {
    uint32_t off_the_bus = 0;  // Ticks, like the next two.
    uint32_t silent = 0;
    uint32_t stuck = 0;
    Sequence awaited{};  // The head when the gap was found. Progress short of it does not count.
    bool asking = false;
    absl::Status refusal;  // The last.
  };

  void Ask(const std::vector<PartitionId>& partitions);
  absl::Status FindTrouble(uint32_t ticks) const;

  Router& router_;
  ChangeFeed& feed_;
  Trigger& wake_;
  std::vector<Partition> partitions_;
  absl::Status staleness_;
  std::optional<Position> current_at_;  // Set once a stale feed's trouble is over.
  Lifetime lifetime_;
};

}  // namespace livegrid::gateway
