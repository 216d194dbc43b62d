#include "gateway/session/subscription_set.h"

#include <algorithm>

#include "common/base/limits.h"
#include "common/data/system_tables.h"
#include "gateway/hub/hub.h"

namespace livegrid::gateway {
namespace {

// All of a session's are.
ClientSubscription& OfClient(Subscription& subscription) {
  return static_cast<ClientSubscription&>(subscription);
}

bool FollowsComputedTable(const ClientSubscription& subscription) {
  return !subscription.once && IsComputedTable(subscription.table_id());
}

// Why a copy that was given `binding` cannot go on from the log, if it cannot.
absl::Status CheckResumable(const ClientSubscription& subscription, std::string_view binding) {
  if (Binding::Decode(binding) != subscription.binding || subscription.once) {
    return FailedPrecondition(
        "the token is for another query, an earlier table or other access rules");
  }
  if (subscription.reader) {
    return FailedPrecondition("a top-N or an aggregate starts again from a snapshot");
  }
  if (IsComputedTable(subscription.table_id())) {
    return FailedPrecondition("{} has no log, so it starts again from a snapshot",
                              subscription.table->schema->name);
  }
  return absl::OkStatus();
}

}  // namespace

SubscriptionSet::SubscriptionSet(Hub& hub, const Guest& guest, FrameSender& sender)
    : hub_(hub),
      guest_(guest),
      sender_(sender),
      serial_(hub.Register(*this)),
      public_id_(++hub.context().commons->last_id) {}

SubscriptionSet::~SubscriptionSet() {
  RemoveAll();
  hub_.Unregister(serial_);
}

std::vector<ClientSubscription*> SubscriptionSet::All() const {
  std::vector<ClientSubscription*> all;
  all.reserve(by_id_.size());
  for (const auto& [id, subscription] : by_id_) all.push_back(subscription.get());
  return all;
}

// Commands.

void SubscriptionSet::Subscribe(const SubscribeCommand& request, uint64_t command) {
  ClientSubscription* subscription = Add(request, command);
  if (subscription == nullptr) return;
  Announce(*subscription);
  Start(*subscription, /*again=*/false);
}

ClientSubscription* SubscriptionSet::Add(const SubscribeCommand& request, uint64_t command) {
  auto bound = by_id_.size() < limits::kSubscriptionsPerSession
                   ? binder_.Bind(request, *this)
                   : LimitExceeded("the session is at its limit of {} subscriptions",
                                   limits::kSubscriptionsPerSession);
  if (!bound.ok()) {
    // Only the end of its session makes a client try another gateway.
    const absl::Status cause = hub_.router().VouchFor(bound.status());
    absl::IsUnavailable(cause) ? Close(cause)
                               : sender_.Notify({Notice::Kind::kError, request.id, cause});
    return nullptr;
  }
  ClientSubscription& added = *(by_id_[request.id] = *std::move(bound));
  if (!added.once && !added.reader) added.Index();
  if (FollowsComputedTable(added)) ++computed_[added.table_id()];
  AwaitLive(added, command);
  hub_.counters().Add(Counter::kSubscriptions);
  return &added;
}

void SubscriptionSet::Resume(std::span<const SubscribeCommand> requests,
                             absl::StatusOr<Position> position, uint64_t command) {
  if (IsBehind() || std::ranges::any_of(All(), &ClientSubscription::in_step)) {
    position = FailedPrecondition("a session cannot resume once it has live subscriptions");
  }
  if (position.ok()) sender_.FallBack();
  Convoy& convoy = hub_.NewConvoy();
  for (const SubscribeCommand& request : requests) {
    ClientSubscription* subscription = Add(request, command);
    if (sender_.closed()) return;
    if (subscription == nullptr) continue;
    const absl::Status resumable =
        position.ok() ? CheckResumable(*subscription, request.binding) : position.status();
    if (resumable.ok()) {
      hub_.counters().Add(Counter::kResumes);
      convoy.Add(*subscription);
    } else {
      Restart(*subscription, resumable);
    }
    Announce(*subscription);
  }
  if (!position.ok()) return;
  convoy.StartAt(std::make_shared<const Position>(*std::move(position)));
  sender_.Follow(convoy.empty() ? nullptr : &convoy);
}

void SubscriptionSet::Modify(const ModifyCommand& request, uint64_t command) {
  const auto found = by_id_.find(request.id);
  if (found == by_id_.end()) return;
  ClientSubscription& subscription = *found->second;
  if (absl::Status refusal = binder_.Modify(subscription, request); !refusal.ok()) {
    return sender_.Notify({Notice::Kind::kRefused, request.id, std::move(refusal)});
  }
  if (subscription.reader) {
    hub_.results().Await(*subscription.reader, /*again=*/false);
  } else if (subscription.on_feed()) {
    hub_.waves().Modify(subscription);
  }
  AwaitLive(subscription, command);
  sender_.Notify({.kind = Notice::Kind::kModified,
                  .id = request.id,
                  .binding = subscription.binding.Encode()});
}

void SubscriptionSet::Cancel(SubscriptionId id) {
  if (Has(id)) sender_.Notify({Notice::Kind::kCancelled, id});
  Drop(id);
}

void SubscriptionSet::Drop(SubscriptionId id) {
  if (const auto found = by_id_.find(id); found != by_id_.end()) Remove(*found->second);
}

void SubscriptionSet::Close(absl::Status cause) {
  RemoveAll();
  sender_.Close(std::move(cause));
}

// A subscription's course.

void SubscriptionSet::Announce(ClientSubscription& subscription) {
  sender_.Notify({.kind = Notice::Kind::kStarted,
                  .id = subscription.id,
                  .layout = subscription.projection->layout,
                  .binding = subscription.binding.Encode()});
  if (!hub_.StalenessOf(subscription.table_id()).ok()) SayStale(subscription);
}

void SubscriptionSet::Start(ClientSubscription& subscription, bool again) {
  if (subscription.reader) return hub_.results().Await(*subscription.reader, again);
  if (subscription.next_condition) subscription.TakeNextCondition();
  hub_.waves().Add(subscription, again);
}

void SubscriptionSet::Join(Subscription& joining) {
  ClientSubscription& subscription = OfClient(joining);
  if (IsBehind() && sender_.behind() != subscription.convoy) {
    return Restart(subscription,
                   Aborted("the session fell behind while this subscription started"));
  }
  sender_.Settle();
  if (subscription.convoy != nullptr) sender_.Drain(*subscription.convoy);
  LeaveConvoy(subscription);
  if (subscription.next_condition) return hub_.waves().Modify(subscription);
  if (subscription.query) subscription.condition.reset();
  if (hub_.StalenessOf(subscription.table_id()).ok()) SayLive(subscription);
}

void SubscriptionSet::AwaitLive(ClientSubscription& subscription, uint64_t command) {
  if (subscription.awaited_by) return;
  subscription.awaited_by = command;
  not_live_.insert(command);
  hub_.counters().Add(Counter::kStarting);
}

bool SubscriptionSet::StopAwaiting(ClientSubscription& subscription) {
  const std::optional<uint64_t> command = std::exchange(subscription.awaited_by, std::nullopt);
  if (!command) return false;
  not_live_.erase(not_live_.find(*command));
  hub_.counters().Subtract(Counter::kStarting);
  return true;
}

void SubscriptionSet::SayLive(ClientSubscription& subscription) {
  if (!StopAwaiting(subscription)) return;
  if (!std::exchange(subscription.has_been_live, true)) {
    hub_.counters().Observe(Latency::kUntilLive, hub_.executor().Now() - subscription.since);
  }
  sender_.Notify({.kind = Notice::Kind::kLive,
                  .id = subscription.id,
                  .total = subscription.reader ? subscription.reader->total : std::nullopt});
}

void SubscriptionSet::SayStale(ClientSubscription& subscription) {
  if (subscription.once) return;
  AwaitLive(subscription, 0);
  sender_.Notify(
      {Notice::Kind::kStale, subscription.id, hub_.StalenessOf(subscription.table_id())});
}

void SubscriptionSet::Restart(Subscription& subscription, const absl::Status& cause) {
  // First, since no frame may move on while the client takes this copy to be in step.
  sender_.Notify({Notice::Kind::kReset, subscription.id, cause});
  Detach(OfClient(subscription));
  AwaitLive(OfClient(subscription), 0);
  hub_.counters().Add(Counter::kResets);
  Start(OfClient(subscription), /*again=*/true);
}

void SubscriptionSet::End(Subscription& subscription, const absl::Status& cause) {
  if (cause.ok()) {
    SayLive(OfClient(subscription));
    sender_.Hurry();
  } else {
    sender_.Notify({Notice::Kind::kError, subscription.id, cause});
  }
  Remove(OfClient(subscription));
}

void SubscriptionSet::LeaveConvoy(ClientSubscription& subscription) {
  Convoy* convoy = subscription.convoy;
  if (convoy == nullptr) return;
  convoy->Remove(subscription);
  if (convoy == sender_.behind() && convoy->empty()) sender_.Follow(nullptr);
}

void SubscriptionSet::Detach(ClientSubscription& subscription) {
  sender_.Forget(subscription.id);
  LeaveConvoy(subscription);
  if (subscription.next_condition) hub_.waves().Forget(subscription);
  if (subscription.reader) hub_.results().Forget(*subscription.reader);
}

void SubscriptionSet::Remove(ClientSubscription& subscription) {
  Detach(subscription);
  subscription.Unindex();
  // A barrier may be waiting for it, or for its table.
  if (StopAwaiting(subscription)) hub_.Wake();
  if (FollowsComputedTable(subscription) && --computed_[subscription.table_id()] == 0) {
    computed_.erase(subscription.table_id());
    hub_.Wake();
  }
  hub_.counters().Subtract(Counter::kSubscriptions);
  binder_.Release(subscription);
  by_id_.erase(SubscriptionId(subscription.id));
}

void SubscriptionSet::RemoveAll() {
  for (ClientSubscription* subscription : All()) Remove(*subscription);
}

// The feed.

void SubscriptionSet::Take(ChangeBatch& batch, std::span<const Hit> hits, const Convoy* source) {
  if (source != nullptr) {
    sender_.Take(batch, hits, *source);
  } else if (const absl::Status full = sender_.CheckLimits(1); !full.ok()) {
    FallBehind(full);
  } else {
    sender_.TakeLive(batch, hits);
  }
}

void SubscriptionSet::ChangeTotal(const Subscription& subscription, uint64_t from, uint64_t to) {
  if (const absl::Status full = sender_.CheckLimits(1); !full.ok()) return FallBehind(full);
  sender_.ChangeTotal(subscription.id, from, to);
}

void SubscriptionSet::FallBehind(const absl::Status& cause) {
  sender_.FallBack();
  Convoy& convoy = hub_.NewConvoy();
  for (ClientSubscription* subscription : All()) {
    if (subscription->on_feed() && subscription->every_change &&
        !FollowsComputedTable(*subscription)) {
      convoy.Add(*subscription);
    } else if (subscription->in_step()) {
      Restart(*subscription, cause);
    }
  }
  convoy.StartAt(sender_.position());
  sender_.Follow(convoy.empty() ? nullptr : &convoy);
}

void SubscriptionSet::PrefetchCharge(Subscription& charged) {
  __builtin_prefetch(static_cast<const void*>(&charged.sink));
  __builtin_prefetch(&OfClient(charged).cpu_time);
  __builtin_prefetch(&OfClient(charged).faults);
}

void SubscriptionSet::Charge(Subscription& charged, const Cost& cost) {
  ClientSubscription& subscription = OfClient(charged);
  subscription.faults += cost.faults;
  subscription.cpu_time += cost.time;
  if (cost.live) subscription.recent_cost.Add(hub_.cpu().period(), cost.time);
  hub_.cpu().Charge(account(), cost);
}

bool SubscriptionSet::IsPaused() const {
  const Account& own = *account();
  if (!own.limits_cpu() || own.reading_paused_until() <= hub_.executor().Now()) return false;
  hub_.WakeSoon();
  return true;
}

bool SubscriptionSet::ReachComputed(Moment moment) {
  if (computed_.empty()) return true;
  bool reached = hub_.feed().between_passes();
  for (const auto& [table, followers] : computed_) {
    reached &= hub_.computed().Find(table)->Reach(moment);
  }
  // Their changes do not move the position, so that cannot tell whether a held frame has some.
  if (reached) sender_.Settle();
  return reached;
}

// News from the hub.

void SubscriptionSet::EndThoseOfDroppedTables(const Catalogue& catalogue) {
  for (ClientSubscription* subscription : All()) {
    const Schema& schema = *subscription->table->schema;
    if (catalogue.Find(schema.id)) continue;
    End(*subscription, NotFound("table \"{}\" was dropped", schema.name));
  }
}

void SubscriptionSet::RestartThoseOnFeed(const absl::Status& cause) {
  for (ClientSubscription* subscription : All()) {
    if (subscription->on_feed()) Restart(*subscription, cause);
  }
}

// Each is reset, not modified: a modification waits for its client, which would see the rows of the
// old rule for as long as it cared to read slowly.
void SubscriptionSet::ReviewRules() {
  const Time start = hub_.executor().Now();
  const absl::Status cause = Aborted("the rows that the user may read have changed");
  for (ClientSubscription* subscription : All()) {
    const absl::StatusOr<bool> changed = binder_.FollowRule(*subscription);
    if (!changed.ok()) {
      End(*subscription, changed.status());
    } else if (*changed && subscription->once) {
      End(*subscription, cause);
    } else if (*changed) {
      Restart(*subscription, cause);
      Announce(*subscription);
    }
  }
  account()->SpendOther(start, hub_.executor().Now() - start);
}

void SubscriptionSet::TellStaleness() {
  if (hub_.feed().staleness().ok()) sender_.Settle();
  for (ClientSubscription* subscription : All()) TellStaleness(*subscription);
}

void SubscriptionSet::TellStalenessOf(TableId table) {
  if (!computed_.contains(table)) return;
  sender_.Settle();
  for (ClientSubscription* subscription : All()) {
    if (subscription->table_id() == table) TellStaleness(*subscription);
  }
}

void SubscriptionSet::TellStaleness(ClientSubscription& subscription) {
  const bool changing = subscription.next_condition ||
                        (subscription.reader && subscription.reader->awaited != nullptr);
  if (!hub_.StalenessOf(subscription.table_id()).ok()) {
    SayStale(subscription);
  } else if (subscription.in_step() && !changing) {
    SayLive(subscription);
  }
}

void SubscriptionSet::SendPosition() {
  if (!by_id_.empty()) sender_.SendPosition();
}

}  // namespace livegrid::gateway
