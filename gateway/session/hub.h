#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <vector>

#include "common/api/bus.h"
#include "gateway/session/follower.h"
#include "gateway/session/waves.h"

namespace livegrid::gateway {

// Drives all of one loop's subscriptions. The live feed is one cursor that never waits for a
// client; everything that is not on it is a follower on its way there. Each turn does a bounded
// amount of work on each.
class Hub {
 public:
  Hub(Executor& executor, Router& router, Bus& bus, Counters& counters, const Tuning& tuning);
  ~Hub();

  Executor& executor() const { return executor_; }
  Router& router() const { return router_; }
  Counters& counters() const { return counters_; }
  const Tuning& tuning() const { return tuning_; }
  // The end of the live feed's last pass.
  const PositionPtr& position() const { return live_ ? live_->position() : origin_; }
  // Whether the live feed has found out where to start.
  bool started() const { return live_.has_value(); }

  // Ends the subscriptions to tables that the router's map no longer has.
  void DropMissingTables();

  // For sessions.
  uint64_t Register(Session& session);
  void Unregister(Session& session);
  std::shared_ptr<TableQueries> QueriesOf(const SchemaPtr& schema);
  void RequestSnapshot(Subscription& subscription, bool again) { waves_.Add(subscription, again); }
  Follower& NewFollower();
  void EndFrameAfterPass(Session& session) { in_pass_.push_back(&session); }
  // Calls the session's AnswerBarriers after each turn, until that returns false.
  void AwaitPosition(Session& session, const Position& position);
  void Wake() { turn_.Pull(); }

 private:
  void FindStart();
  void Turn();
  bool AdvanceLiveFeed();
  void RestartLiveFeed(const absl::Status& cause);
  TableQueries* FindQueries(TableId table) const;

  Executor& executor_;
  Router& router_;
  Counters& counters_;
  Tuning tuning_;
  Trigger turn_;
  ChangeFeed feed_;
  LogReader reader_;
  Delivery delivery_;
  FeedContext context_;
  PositionPtr origin_;
  std::optional<LogCursor> live_;

  absl::flat_hash_map<TableId, TableQueries*> tables_;  // Owned by their subscriptions.
  Waves waves_;
  std::vector<std::unique_ptr<Follower>> followers_;
  absl::btree_map<uint64_t, Session*> sessions_;  // By serial.
  absl::btree_map<uint64_t, Session*> at_barrier_;
  std::vector<Session*> in_pass_;  // Those that the live feed's current pass has written to.
  uint64_t last_serial_ = 0;
  std::unique_ptr<Bus::Listener> listener_;
  Lifetime lifetime_;
};

}  // namespace livegrid::gateway
