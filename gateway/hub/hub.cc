#include "gateway/hub/hub.h"

#include <algorithm>

#include "common/base/stride.h"
#include "gateway/hub/roster_section.h"
#include "gateway/session/session.h"

namespace livegrid::gateway {
namespace {

// Enough to spread the cost of each Deltas, and little enough to stay in the cache.
constexpr uint64_t kBatchWork = 8192;
constexpr uint64_t kWorkPerResult = 64;

}  // namespace

Hub::Hub(const GatewayContext& context, Router& router, Administrator& administrator)
    : context_(context),
      router_(router),
      feed_(context, router,
            {.wake = turn_,
             .on_skip = [this](const absl::Status& cause) { RestartThoseOnFeed(cause); },
             .on_staleness = [this] { TellStaleness(); }}),
      cpu_(context.loop, context.commons->accounts.whole(), sessions_, context.counters),
      tables_(context.loop, context.tuning.use_anchors),
      computed_({router, administrator, context.commons->roster},
                {context.loop, turn_,
                 [this](TableId id) { return tables_.FindFollowed(id) != nullptr; }}),
      delivery_(context.loop, context.tuning, context.counters),
      section_(MakeRosterSection(*this)) {
  context.commons->roster.Add(section_);
}

Hub::~Hub() { Require(sessions_.empty(), "a session outlived its gateway"); }

// Turns.

void Hub::Turn() {
  cpu_.BeginTurn();
  // A convoy's last pass is work that the feed would otherwise keep making for it.
  const bool let_convoy_arrive =
      feed_.between_passes() && std::ranges::any_of(convoys_, [&](const auto& convoy) {
        return convoy->IsArrivingAt(*feed_.position());
      });
  uint64_t live_work = 0;
  const bool more = let_convoy_arrive || AdvanceLiveFeed(live_work);
  if (feed_.between_passes()) PublishComputed();
  AdvanceConvoys(live_work);
  if (feed_.between_passes()) {
    feed_.CheckCaughtUp();
    results_.Tend();
    // Its snapshot would wait for the silent partition, and its changes for the snapshot.
    if (feed_.staleness().ok()) waves_.StartModifying(convoys_, feed_.position());
  }
  results_.AdvanceOneShots();
  waves_.Start(convoys_);
  absl::erase_if(at_barrier_, [](const auto& entry) { return !entry.second->AnswerBarriers(); });
  cpu_.EndTurn();
  feed_.ReportBacklog();
  if (more) turn_.Pull();
}

bool Hub::AdvanceLiveFeed(uint64_t& work) {
  LogCursor* pass = feed_.Pass([&](TableId id) {
    const TableQueries* table = tables_.FindFollowed(id);
    return table != nullptr ? table->schema.get() : nullptr;
  });
  if (pass == nullptr) return false;
  const uint64_t turn_work = context_.tuning.turn_work;
  while (const Changes* changes = pass->changes()) {
    if (work >= turn_work) return true;
    const uint32_t first = pass->row();
    const auto rows = static_cast<uint32_t>(changes->kinds.size());
    QueryIndex::Slice slice{.end = rows, .work = rows - first};
    if (TableQueries* table = tables_.Find(changes->table)) {
      pass->Widen(*table->schema);
      // A result is mostly out of the cache, so each visit to one should bring it many changes.
      const uint64_t least_work =
          std::min(std::max(kBatchWork, kWorkPerResult * table->results), turn_work);
      const Time start = executor().Now();
      slice = delivery_.MatchAndDeliver(*table, *changes, first, nullptr, least_work);
      slice.work = WorkOf(slice.work, executor().Now() - start);
    }
    pass->ConsumeTo(slice.end);
    work += slice.work;
  }
  EndLivePass(*pass);
  return feed_.is_behind();
}

void Hub::EndLivePass(LogCursor& pass) {
  results_.PassOnChanges();
  pass.Finish();
  EndFrames();
  const Time now = executor().Now();
  counters().Observe(Latency::kFeed, now - pass.pass_time());
  positions_.AfterPass(now);
}

void Hub::AdvanceConvoys(uint64_t live_work) {
  for (const auto& convoy : convoys_) {
    if (convoy->empty()) continue;
    const Position* live = feed_.started() ? feed_.position().get() : nullptr;
    bool busy = convoy->Advance(live, {live_work, feed_.pass_bytes()});
    if (live != nullptr && feed_.between_passes()) busy |= convoy->JoinIfAt(*live);
    if (busy) spare_turn_.PullInBackground();
  }
  std::erase_if(convoys_, [](const auto& convoy) { return convoy->empty(); });
}

// A computed table's changes are a pass of the live feed that ends where it began.
void Hub::PublishComputed() {
  for (ComputedTable& table : computed_) {
    if (!table.has_news()) continue;
    const TableId id = table.schema().id;
    const ComputedTable::News news = table.Publish();
    if (TableQueries* queries = tables_.FindFollowed(id)) {
      delivery_.DeliverAll(*queries, news.changes.View(), nullptr);
      results_.PassOnChanges();
      EndFrames();
    }
    if (!news.staleness_changed) continue;
    for (const auto& [serial, session] : sessions_) session->TellStalenessOf(id);
  }
}

void Hub::EndFrames() {
  for (FrameSender* sender : in_pass_) sender->EndLivePass();
  in_pass_.clear();
}

// What every session hears.

const absl::Status& Hub::StalenessOf(TableId table) {
  const ComputedTable* computed = computed_.Find(table);
  return computed != nullptr && feed_.staleness().ok() ? computed->staleness() : feed_.staleness();
}

void Hub::TellStaleness() {
  for (const auto& [serial, session] : sessions_) session->TellStaleness();
}

void Hub::RestartThoseOnFeed(const absl::Status& cause) {
  for (const auto& [serial, session] : sessions_) session->RestartThoseOnFeed(cause);
  results_.RestartThoseOnFeed(cause);
}

void Hub::OnMap() {
  for (ComputedTable& table : computed_) table.OnMap();
  const Catalogue& catalogue = router_.map().catalogue;
  if (!tables_.AreAllIn(catalogue)) {
    for (const auto& [serial, session] : sessions_) session->EndThoseOfDroppedTables(catalogue);
  }
  // Which rows of sys.tables a user may read depends on the tables that there are.
  const MapVersion version = router_.map().catalogue_version;
  if (std::exchange(catalogue_seen_, version) == version) return;
  for (const auto& [serial, session] : sessions_) {
    if (session->follows_computed_table()) session->ReviewRules();
  }
}

void Hub::CloseSessions(const absl::Status& cause) {
  for (const auto& [serial, session] : sessions_) session->Close(cause);
}

// What sessions ask for.

uint64_t Hub::Register(SubscriptionSet& session) {
  sessions_[++last_serial_] = &session;
  return last_serial_;
}

Convoy& Hub::NewConvoy() {
  turn_.Pull();
  return *convoys_.emplace_back(std::make_unique<Convoy>(feed_context_));
}

void Hub::AwaitBarriers(Session& session) {
  at_barrier_[session.serial()] = &session;
  turn_.Pull();
}

void Hub::ForgetBarriers(Session& session) { at_barrier_.erase(session.serial()); }

}  // namespace livegrid::gateway
