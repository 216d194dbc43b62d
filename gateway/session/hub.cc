#include "gateway/session/hub.h"

#include <algorithm>

#include "gateway/session/session.h"

namespace livegrid::gateway {
namespace {

constexpr auto kRetryDelay = std::chrono::milliseconds(100);

}  // namespace

Hub::Hub(Executor& executor, Router& router, Bus& bus, Counters& counters, const Tuning& tuning)
    : executor_(executor),
      router_(router),
      counters_(counters),
      tuning_(tuning),
      turn_(executor, [this] { Turn(); }),
      feed_(router.Origin(), tuning.feed_ring_bytes),
      reader_(executor, router),
      delivery_(tuning, counters),
      context_{router, feed_, reader_, delivery_, turn_, tuning_},
      origin_(std::make_shared<const Position>(router.Origin())),
      waves_(executor, context_),
      listener_(bus.Listen(executor, [this](const Publication& publication) {
        feed_.Receive(publication);
        turn_.Pull();
      })) {
  FindStart();
}

Hub::~Hub() { Require(sessions_.empty(), "a session outlived its gateway"); }

void Hub::FindStart() {
  router_.Heads(lifetime_.Guard([this](const absl::StatusOr<NodeHeads>& heads) {
    if (!heads.ok()) {
      executor_.PostAt(executor_.Now() + kRetryDelay, lifetime_.Guard([this] { FindStart(); }));
      return;
    }
    feed_.Hear(router_.PositionOf(*heads));
    RestartLiveFeed(absl::OkStatus());
  }));
}

uint64_t Hub::Register(Session& session) {
  sessions_[++last_serial_] = &session;
  return last_serial_;
}

void Hub::Unregister(Session& session) {
  sessions_.erase(session.serial());
  at_barrier_.erase(session.serial());
  std::erase(in_pass_, &session);
}

std::shared_ptr<TableQueries> Hub::QueriesOf(const SchemaPtr& schema) {
  if (TableQueries* held = FindQueries(schema->id)) return held->shared_from_this();
  std::shared_ptr<TableQueries> made(new TableQueries(schema, tuning_.use_anchors),
                                     [this](TableQueries* table) {
                                       tables_.erase(table->schema->id);
                                       delete table;
                                     });
  tables_[schema->id] = made.get();
  return made;
}

TableQueries* Hub::FindQueries(TableId table) const {
  const auto found = tables_.find(table);
  return found == tables_.end() ? nullptr : found->second;
}

Follower& Hub::NewFollower() {
  turn_.Pull();
  return *followers_.emplace_back(std::make_unique<Follower>(context_));
}

void Hub::AwaitPosition(Session& session, const Position& position) {
  feed_.Hear(position);
  at_barrier_[session.serial()] = &session;
  turn_.Pull();
}

void Hub::DropMissingTables() {
  const auto missing = [&](TableId table) { return !router_.map().catalogue.Find(table); };
  if (std::ranges::none_of(tables_, [&](const auto& entry) { return missing(entry.first); }))
    return;
  for (const auto& [serial, session] : sessions_) {
    for (Subscription* subscription : session->Subscriptions()) {
      const Schema& schema = *subscription->table->schema;
      if (missing(schema.id)) {
        session->Fail(*subscription, NotFound("table \"{}\" was dropped", schema.name));
      }
    }
  }
}

void Hub::Turn() {
  // A follower's last pass is work that the feed would otherwise keep making for it.
  const bool let_follower_arrive =
      live_ && !live_->destination() && std::ranges::any_of(followers_, [&](const auto& follower) {
        return follower->IsArrivingAt(*position());
      });
  bool more = let_follower_arrive || (live_ && AdvanceLiveFeed());

  for (const auto& follower : followers_) {
    if (follower->empty()) continue;
    more |= follower->Advance(live_ ? position().get() : nullptr);
    if (live_ && !live_->destination()) follower->JoinIfAt(*position());
  }
  std::erase_if(followers_, [](const auto& follower) { return follower->empty(); });
  waves_.Start(followers_);
  absl::erase_if(at_barrier_, [](const auto& entry) { return !entry.second->AnswerBarriers(); });

  listener_->ReportBacklog(live_ ? feed_.BytesAfter(*position()) : 0);
  if (more) turn_.Pull();
}

bool Hub::AdvanceLiveFeed() {
  if (!live_->destination()) {
    const absl::Status begun = live_->Begin(feed_.heads(), tuning_.log_pass_bytes, [&](TableId id) {
      const TableQueries* table = FindQueries(id);
      return table != nullptr && table->index.size() > 0 ? table->schema.get() : nullptr;
    });
    if (!begun.ok()) RestartLiveFeed(WithContext("the gateway fell behind the journal", begun));
    if (!live_->destination()) return false;
  }
  for (uint64_t work = 0; const Changes* changes = live_->changes();) {
    if (work >= tuning_.turn_work) return true;
    const uint32_t first = live_->row();
    QueryIndex::Slice slice{.end = static_cast<uint32_t>(changes->kinds.size())};
    if (TableQueries* table = FindQueries(changes->table)) {
      const auto on_feed = [&](QueryId query) {
        Subscription* subscription = table->by_query[Raw(query)];
        return subscription->follower == nullptr ? subscription : nullptr;
      };
      slice = delivery_.MatchAndDeliver(table->index, *changes, first, on_feed, nullptr);
    }
    live_->ConsumeTo(slice.end);
    work += slice.end - first + slice.candidates;
  }
  live_->Finish();
  for (Session* session : in_pass_) session->EndPass(nullptr);
  in_pass_.clear();
  return *position() != feed_.heads();
}

void Hub::RestartLiveFeed(const absl::Status& cause) {
  for (const auto& [serial, session] : sessions_) {
    for (Subscription* subscription : session->Subscriptions()) {
      if (subscription->follower == nullptr) session->Restart(*subscription, cause);
    }
  }
  live_.emplace(std::make_shared<const Position>(feed_.heads()),
                LogCursor::Source{feed_, reader_, turn_}, /*urgent=*/true);
  turn_.Pull();
}

}  // namespace livegrid::gateway
