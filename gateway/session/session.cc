#include "gateway/session/session.h"

#include <algorithm>

#include "common/base/limits.h"
#include "common/query/sql.h"
#include "gateway/session/hub.h"

namespace livegrid::gateway {
namespace {

// Enough to keep a fast client busy while the next page is fetched.
constexpr size_t kFollowerWindowBytes = 4 * limits::kMiB;

}  // namespace

Session::Session(Hub& hub, size_t queue_bytes)
    : hub_(hub),
      queue_bytes_(queue_bytes),
      serial_(hub.Register(*this)),
      outbox_(hub.counters()),
      flush_(hub.executor(), [this] { Flush(); }) {
  hub_.counters().Add(Counter::kSessions);
}

Session::~Session() {
  for (Subscription* subscription : Subscriptions()) Remove(*subscription);
  hub_.Unregister(*this);
  hub_.counters().Subtract(Counter::kSessions);
}

std::vector<Subscription*> Session::Subscriptions() const {
  std::vector<Subscription*> all;
  all.reserve(subscriptions_.size());
  for (const auto& [id, subscription] : subscriptions_) all.push_back(subscription.get());
  return all;
}

// Commands.

void Session::Send(SessionCommand command) {
  if (!closed_.ok()) return;
  // Every command is answered, so a client that sends them without reading has to be stopped.
  const size_t limit = queue_bytes_ + limits::kUnreadAnswerBytes;
  if (outbox_.bytes() + (barriers_.size() * limits::kKiB) > limit) {
    Close(
        LimitExceeded("the session sends commands while over the limit of {} unread bytes", limit));
    return;
  }
  ++last_command_;
  std::visit([this](const auto& specific) { Run(specific); }, command);
}

void Session::Run(const SubscribeCommand& command) {
  if (subscriptions_.contains(command.id)) {
    Close(AlreadyExists("subscription {} already exists in this session", Raw(command.id)));
  } else if (absl::Status refusal = Subscribe(command); !refusal.ok()) {
    Notify({Notice::Kind::kError, command.id, std::move(refusal)});
  }
}

absl::Status Session::Subscribe(const SubscribeCommand& command) {
  if (subscriptions_.size() >= limits::kSubscriptionsPerSession) {
    return LimitExceeded("the session is at its limit of {} subscriptions",
                         limits::kSubscriptionsPerSession);
  }
  LG_ASSIGN_OR_RETURN(SelectPlan plan, CompileQuery(command.query, hub_.router().map().catalogue));
  const std::shared_ptr<TableQueries> table = hub_.QueriesOf(plan.table);
  LG_ASSIGN_OR_RETURN(auto projection, table->projections.Get(plan));

  Subscription& subscription =
      *(subscriptions_[command.id] = std::make_unique<Subscription>(
            Subscription{.table = table,
                         .projection = std::move(projection),
                         .session = this,
                         .id = command.id,
                         .condition = std::make_shared<const Expression>(std::move(plan.condition)),
                         .serial = last_command_,
                         .every_change = command.every_change,
                         .once = command.once}));
  if (!command.once) table->Add(subscription);
  not_live_.insert(subscription.serial);
  hub_.counters().Add(Counter::kSubscriptions);
  hub_.RequestSnapshot(subscription, /*again=*/false);
  Notify({.kind = Notice::Kind::kStarted,
          .id = command.id,
          .layout = subscription.projection->layout});
  return absl::OkStatus();
}

void Session::Run(const CancelCommand& command) {
  const auto found = subscriptions_.find(command.id);
  if (found == subscriptions_.end()) return;
  Remove(*found->second);
  Notify({Notice::Kind::kCancelled, command.id});
}

void Session::Run(const BarrierCommand& command) {
  Barrier& barrier = barriers_.emplace_back(Barrier{command.id, last_command_});
  hub_.router().Heads(lifetime_.Guard([this, &barrier](const absl::StatusOr<NodeHeads>& heads) {
    const Position position = hub_.router().PositionOf(heads.value_or(NodeHeads()));
    barrier.heads = heads.ok() ? absl::StatusOr<Position>(position) : heads.status();
    hub_.AwaitPosition(*this, position);
  }));
}

bool Session::AnswerBarriers() {
  for (; !barriers_.empty(); barriers_.pop_front()) {
    const auto& [id, serial, heads] = barriers_.front();
    if (!heads) return true;
    const bool earlier_are_live = not_live_.empty() || *not_live_.begin() > serial;
    if (heads->ok() && !(earlier_are_live && position()->Covers(**heads))) return true;
    Notify({Notice::Kind::kBarrier, SubscriptionId{id}, heads->status()});
  }
  return false;
}

// A subscription's course.

void Session::Join(Subscription& subscription) {
  if (behind_ != nullptr && behind_ != subscription.follower) {
    Restart(subscription, TooSlow());
    return;
  }
  LeaveFollower(subscription);
  if (std::exchange(subscription.live, true)) return;
  not_live_.erase(subscription.serial);
  Notify({Notice::Kind::kLive, subscription.id});
}

void Session::Restart(Subscription& subscription, const absl::Status& cause) {
  LeaveFollower(subscription);
  subscription.live = false;
  not_live_.insert(subscription.serial);
  hub_.RequestSnapshot(subscription, /*again=*/true);
  hub_.counters().Add(Counter::kResets);
  Notify({Notice::Kind::kReset, subscription.id, cause});
}

void Session::Complete(Subscription& once) {
  Notify({Notice::Kind::kLive, once.id});
  Remove(once);
}

void Session::Fail(Subscription& subscription, const absl::Status& cause) {
  Notify({Notice::Kind::kError, subscription.id, cause});
  Remove(subscription);
}

void Session::LeaveFollower(Subscription& subscription) {
  Follower* follower = subscription.follower;
  if (follower == nullptr) return;
  follower->Remove(subscription);
  if (follower == behind_ && follower->empty()) {
    behind_ = nullptr;
    EndFrame();
  }
}

void Session::Remove(Subscription& subscription) {
  LeaveFollower(subscription);
  if (!subscription.once) subscription.table->index.Remove(subscription.query);
  if (not_live_.erase(subscription.serial) > 0 && !barriers_.empty()) hub_.Wake();
  hub_.counters().Subtract(Counter::kSubscriptions);
  subscriptions_.erase(SubscriptionId(subscription.id));
}

void Session::Close(absl::Status cause) {
  for (Subscription* subscription : Subscriptions()) Remove(*subscription);
  closed_ = std::move(cause);
  flush_.Pull();
}

// The queue.

bool Session::HasRoom() const {
  return outbox_.bytes() <= std::min(queue_bytes_ / 4, kFollowerWindowBytes);
}

absl::Status Session::TooSlow() const {
  return LimitExceeded("the client reads too slowly for the session's queue limit of {} bytes",
                       queue_bytes_);
}

const PositionPtr& Session::position() const {
  return behind_ != nullptr ? behind_->position() : hub_.position();
}

bool Session::LeaveFeedIfFull() {
  if (outbox_.bytes() <= queue_bytes_) return false;
  outbox_.DropTentative();
  EndFrame();
  Follower& follower = hub_.NewFollower();
  for (Subscription* subscription : Subscriptions()) {
    if (subscription->follower != nullptr) continue;
    if (subscription->every_change) {
      follower.Add(*subscription);
    } else {
      Restart(*subscription, TooSlow());
    }
  }
  follower.StartAt(hub_.position());
  if (!follower.empty()) behind_ = &follower;
  return true;
}

void Session::PushDeltas(Buffer deltas, const Follower* source) {
  outbox_.Push(std::move(deltas), /*tentative=*/source == nullptr);
  if (source == nullptr) {
    if (!std::exchange(mid_pass_, true)) hub_.EndFrameAfterPass(*this);
    return;
  }
  mid_pass_ |= source == behind_;
  if (!mid_pass_) outbox_.EndFrame(position());
  if (receiver_) flush_.Pull();
}

void Session::EndPass(const Follower* source) {
  if (mid_pass_ && source == behind_) EndFrame();
}

void Session::Notify(Notice notice) {
  outbox_.Push(std::move(notice));
  if (!mid_pass_) EndFrame();
}

void Session::EndFrame() {
  mid_pass_ = false;
  outbox_.EndFrame(position());
  if (receiver_) flush_.Pull();
}

void Session::Receive(Callback<absl::StatusOr<FrameMessage>> done) {
  receiver_ = std::move(done);
  if (outbox_.CanSend() || !closed_.ok()) flush_.Pull();
}

void Session::Flush() {
  if (!receiver_ || (closed_.ok() && !outbox_.CanSend())) return;
  if (!closed_.ok()) {
    std::exchange(receiver_, nullptr)(closed_);
    return;
  }
  const bool had_room = HasRoom();
  FrameMessage message = outbox_.Take(hub_.tuning().frame_message_bytes);
  if (!had_room && HasRoom()) hub_.Wake();
  // The last step: the receiver may destroy this session.
  std::exchange(receiver_, nullptr)(std::move(message));
}

}  // namespace livegrid::gateway
