#include "gateway/feed/live_feed.h"

#include <algorithm>
#include <utility>

#include "common/base/limits.h"

namespace livegrid::gateway {
namespace {

constexpr auto kRetryDelay = std::chrono::milliseconds(100);
constexpr auto kReportInterval = std::chrono::milliseconds(20);

}  // namespace

LiveFeed::LiveFeed(const GatewayContext& context, Router& router, Owner owner)
    : context_(context),
      router_(router),
      owner_(std::move(owner)),
      changes_(router.Origin(), context.tuning.feed_ring_bytes),
      watch_(router, changes_, owner_.wake),
      reader_(router, context.counters),
      origin_(std::make_shared<const Position>(router.Origin())),
      listener_(context.bus.Listen(
          context.loop, [this](const Publication& publication) { Receive(publication); })) {
  FindStart();
  tick_.PullAt(context_.loop.Now() + limits::kHeartbeatInterval);
}

void LiveFeed::FindStart() {
  router_.Heads(lifetime_.Guard([this](const absl::StatusOr<Position>& heads) {
    if (!heads.ok()) {
      return context_.loop.PostAt(context_.loop.Now() + kRetryDelay,
                                  lifetime_.Guard([this] { FindStart(); }));
    }
    changes_.Hear(*heads);
    SkipToHeads(absl::OkStatus());
  }));
}

void LiveFeed::SkipToHeads(const absl::Status& cause) {
  owner_.on_skip(cause);
  cursor_.emplace(std::make_shared<const Position>(changes_.heads()), source(), /*urgent=*/true);
  owner_.wake.Pull();
}

void LiveFeed::Receive(const Publication& publication) {
  const auto exists = [&](PartitionId id) { return Raw(id) < origin_->sequences.size(); };
  if (publication.history != history() ||
      !std::ranges::all_of(publication.records, exists, &ChangeRecord::partition) ||
      !std::ranges::all_of(publication.heads, exists, &PartitionMark::partition)) {
    return;
  }
  changes_.Receive(publication);
  watch_.Hear(publication);
  owner_.wake.Pull();
}

void LiveFeed::Hear(const Position& position) {
  changes_.Hear(position);
  owner_.wake.Pull();
}

LogCursor* LiveFeed::Pass(LogCursor::Wanted wanted) {
  if (!cursor_) return nullptr;
  if (between_passes()) {
    const size_t bytes = context_.tuning.log_pass_bytes;
    const absl::Status begun =
        cursor_->Begin(changes_.heads(), {.pass = bytes, .journal_read = bytes}, wanted);
    if (!begun.ok()) SkipToHeads(WithContext("the gateway fell behind the journal", begun));
  }
  return between_passes() ? nullptr : &*cursor_;
}

uint64_t LiveFeed::LagOf(const Position& position) const {
  uint64_t lag = 0;
  for (PartitionId id{}; Raw(id) < position.sequences.size(); id = Next(id)) {
    lag += Raw(std::max(changes_.heads()[id], position[id])) - Raw(position[id]);
  }
  return lag;
}

void LiveFeed::Tick() {
  tick_.PullAt(context_.loop.Now() + limits::kHeartbeatInterval);
  const PositionPtr& heading = between_passes() ? position() : cursor_->destination();
  if (watch_.Tick(cursor_ ? heading.get() : nullptr)) {
    context_.counters.Add(Counter::kStalls);
    TellStaleness();
  }
  if (!cursor_) return;
  // One that has been replaced hears of nothing more, and lives only until its sessions are gone.
  const bool is_current = router_.map().history == history();
  backlog_gauge_.Set(is_current ? changes_.BytesAfter(*position()) : 0);
  lag_gauge_.Set(is_current ? LagOf(*position()) : 0);
  stale_gauge_.Set(is_current && !staleness().ok() ? 1 : 0);
}

void LiveFeed::CheckCaughtUp() {
  if (cursor_ && watch_.CheckCaughtUp(*position())) TellStaleness();
}

void LiveFeed::TellStaleness() {
  if (context_.on_staleness) context_.on_staleness(staleness());
  owner_.on_staleness();
}

// A feed that waits for a dead partition is not too slow for the others.
void LiveFeed::ReportBacklog() {
  const size_t backlog = cursor_ ? changes_.BytesAfter(*position()) : 0;
  listener_->ReportBacklog(backlog);
  const size_t room = context_.tuning.feed_ring_bytes;
  if (!context_.backpressure || backlog <= room / 8 || !staleness().ok()) return;
  if (const Time now = context_.loop.Now(); now >= next_report_) {
    next_report_ = now + kReportInterval;
    router_.ReportBacklog(std::min(1.0, static_cast<double>(backlog) / room));
  }
}

}  // namespace livegrid::gateway
