#pragma once

#include <memory>
#include <optional>

#include "gateway/feed/feed_watch.h"
#include "gateway/feed/log_cursor.h"
#include "gateway/gateway.h"

namespace livegrid::gateway {

// One loop's end of the bus, and the one cursor on it that never waits for a client. It follows one
// history, from where the partitions stood when it first heard from them all.
class LiveFeed {
 public:
  struct Owner {
    Trigger& wake;  // Pulled when there may be a pass to make.
    // The feed is about to start again at the heads, so whoever is on it has missed something.
    Callback<const absl::Status&> on_skip;
    Task on_staleness;  // It has begun or ended. If it has ended, the feed is between passes.
  };

  LiveFeed(const GatewayContext& context, Router& router, Owner owner);

  HistoryId history() const { return origin_->history; }
  // Whether it has found out where to start.
  bool started() const { return cursor_.has_value(); }
  bool between_passes() const { return !cursor_ || !cursor_->destination(); }
  // The end of the last pass.
  const PositionPtr& position() const { return cursor_ ? cursor_->position() : origin_; }
  bool is_behind() const { return *position() != changes_.heads(); }
  // How many committed records come after `position`.
  uint64_t LagOf(const Position& position) const;
  // OK, or why copies may be behind.
  const absl::Status& staleness() const { return watch_.staleness(); }

  // The position has been committed.
  void Hear(const Position& position);
  // For other cursors on the same log.
  LogCursor::Source source() { return {changes_, reader_, owner_.wake}; }

  // The cursor in the pass that is under way, or else in a new one. Null if no record is at hand.
  LogCursor* Pass(LogCursor::Wanted wanted);
  // The size of the latest pass's records.
  size_t pass_bytes() const { return cursor_ ? cursor_->pass_bytes() : 0; }
  // Between passes, once the last one's frames have ended.
  void CheckCaughtUp();
  // After each turn, for backpressure.
  void ReportBacklog();

 private:
  void FindStart();
  void SkipToHeads(const absl::Status& cause);
  void Receive(const Publication& publication);
  void Tick();
  void TellStaleness();

  const GatewayContext& context_;
  Router& router_;
  Owner owner_;
  ChangeFeed changes_;
  FeedWatch watch_;
  LogReader reader_;
  PositionPtr origin_;
  std::optional<LogCursor> cursor_;

  Time next_report_;
  GaugePart backlog_gauge_{context_.counters, Counter::kFeedBacklogBytes};
  GaugePart lag_gauge_{context_.counters, Counter::kFeedLag};
  GaugePart stale_gauge_{context_.counters, Counter::kStaleLoops};
  Trigger tick_{context_.loop, [this] { Tick(); }};
  std::unique_ptr<Bus::Listener> listener_;
  Lifetime lifetime_;
};

}  // namespace livegrid::gateway
