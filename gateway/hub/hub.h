#pragma once

#include <absl/container/btree_map.h>

#include <memory>
#include <vector>

#include "gateway/commons.h"
#include "gateway/feed/live_feed.h"
#include "gateway/gateway.h"
#include "gateway/hub/convoy.h"
#include "gateway/hub/cpu_limiter.h"
#include "gateway/hub/position_sweep.h"
#include "gateway/hub/sessions.h"
#include "gateway/hub/waves.h"
#include "gateway/results/results.h"

namespace livegrid::gateway {

class FrameSender;
class Session;

// Drives all of one loop's subscriptions, for one history. Everything that is not on the live feed
// is a convoy on its way there, and each turn does a bounded amount of work on each.
class Hub {
 public:
  // `context` has its commons, and outlives the hub.
  Hub(const GatewayContext& context, Router& router, Administrator& administrator);
  ~Hub();

  const GatewayContext& context() const { return context_; }
  Executor& executor() const { return context_.loop; }
  Counters& counters() const { return context_.counters; }
  Router& router() const { return router_; }
  LiveFeed& feed() { return feed_; }
  QueriedTables& tables() { return tables_; }
  ComputedTables& computed() { return computed_; }
  CpuLimiter& cpu() { return cpu_; }
  Delivery& delivery() { return delivery_; }
  Waves& waves() { return waves_; }
  Results& results() { return results_; }
  const Sessions& sessions() const { return sessions_; }

  // OK, or why copies of this table may be behind.
  const absl::Status& StalenessOf(TableId table);

  // The router has a new map. Subscriptions to tables that it lacks are ended.
  void OnMap();
  // For when the history has ended, so that the sessions start again on another hub.
  void CloseSessions(const absl::Status& cause);

  // For sessions.
  uint64_t Register(SubscriptionSet& session);
  void Unregister(uint64_t serial) { sessions_.erase(serial); }
  Convoy& NewConvoy();
  void Wake() { turn_.Pull(); }
  // For what waits until a user may have more of the CPU.
  void WakeSoon() { wake_soon_.PullAt(executor().Now() + std::chrono::milliseconds(10)); }
  void EndFrameAfterPass(FrameSender& sender) { in_pass_.push_back(&sender); }
  void ForgetSender(FrameSender& sender) { std::erase(in_pass_, &sender); }
  // Calls the session's AnswerBarriers after each turn, until that returns false.
  void AwaitBarriers(Session& session);
  void ForgetBarriers(Session& session);

 private:
  void Turn();
  // Returns whether it could go on at once.
  bool AdvanceLiveFeed(uint64_t& work);
  void EndLivePass(LogCursor& pass);
  void AdvanceConvoys(uint64_t live_work);
  void PublishComputed();
  void EndFrames();
  void RestartThoseOnFeed(const absl::Status& cause);
  void TellStaleness();

  const GatewayContext& context_;
  Router& router_;
  MapVersion catalogue_seen_{};

  Trigger turn_{executor(), [this] { Turn(); }};
  Trigger spare_turn_{executor(), [this] { Turn(); }};  // When only convoys have work.
  Trigger wake_soon_{executor(), [this] { Turn(); }};

  Sessions sessions_;
  uint64_t last_serial_ = 0;
  absl::btree_map<uint64_t, Session*> at_barrier_;
  std::vector<FrameSender*> in_pass_;  // Those that the live feed's current pass has written to.

  LiveFeed feed_;
  PositionSweep positions_{executor(), feed_, sessions_};
  CpuLimiter cpu_;
  QueriedTables tables_;
  ComputedTables computed_;
  Delivery delivery_;
  FeedContext feed_context_{router_, feed_, computed_, delivery_, turn_, context_.tuning};
  Waves waves_{executor(), feed_context_};
  Waves::Running convoys_;
  Results results_{*this, feed_context_};
  std::shared_ptr<Roster::Section> section_;
};

}  // namespace livegrid::gateway
