#include "gateway/session/session.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "common/base/limits.h"
#include "gateway/hub/hub.h"

namespace livegrid::gateway {
namespace {

// Of carrying a command and its answer, which happens where no one can be charged for it.
constexpr auto kCommandCost = std::chrono::microseconds(5);
constexpr double kLowestRate = 1.0 / 3600;
constexpr size_t kAnswerBytesWhenShort = 8 * limits::kMiB;

bool HasBinding(const SessionCommand& command) {
  const auto* subscribe = std::get_if<SubscribeCommand>(&command);
  return subscribe != nullptr && !subscribe->binding.empty();
}

size_t BytesOf(const SessionCommand& command) {
  size_t bytes = sizeof command;
  if (const auto* subscribe = std::get_if<SubscribeCommand>(&command)) {
    bytes += BytesOfQuery(subscribe->query, subscribe->parameters) + subscribe->binding.size();
  } else if (const auto* modify = std::get_if<ModifyCommand>(&command)) {
    bytes += BytesOfQuery(modify->query, modify->parameters);
  } else if (const auto* resume = std::get_if<ResumeCommand>(&command)) {
    bytes += resume->position.sequences.size() * sizeof(Sequence);
  }
  return bytes;
}

}  // namespace

Session::Session(std::shared_ptr<Hub> hub, GuestPtr guest)
    : hub_(std::move(hub)),
      guest_(std::move(guest)),
      sender_(*hub_, *guest_->account(), [this](SubscriptionId id) { subscriptions_.Drop(id); }),
      subscriptions_(*hub_, *guest_, sender_) {
  hub_->counters().Add(Counter::kSessions);
}

Session::~Session() {
  hub_->ForgetBarriers(*this);
  hub_->counters().Subtract(Counter::kSessions);
}

void Session::Send(SessionCommand command) {
  if (sender_.closed()) return;
  if (absl::Status end = guest_->Check(); !end.ok()) return Close(std::move(end));
  if (absl::Status room = CheckRoomForAnswer(); !room.ok()) return Close(std::move(room));
  if (!deferred_.empty() || HasBinding(command)) return Defer(std::move(command));
  ++last_command_;
  Account& account = *guest_->account();
  const Time start = account.is_metered() ? hub_->executor().Now() : Time();
  std::visit([this](const auto& specific) { Run(specific); }, command);
  if (start != Time()) account.SpendOther(start, kCommandCost + (hub_->executor().Now() - start));
}

// Every command is answered, so a client that sends them without reading has to be stopped.
absl::Status Session::CheckRoomForAnswer() {
  const size_t waiting = deferred_bytes_ + (barriers_.size() * limits::kKiB);
  const size_t unread = sender_.bytes() + waiting;
  const size_t limit = hub_->context().limits.session_queue_bytes + limits::kUnreadAnswerBytes;
  if (unread > limit) {
    return LimitExceeded("the session sends commands while over the limit of {} unread bytes",
                         limit);
  }
  waiting_commands_.Track(waiting);
  if (unread <= kAnswerBytesWhenShort) return absl::OkStatus();
  const absl::Status memory = guest_->account()->CheckMemory();
  return memory.ok() ? memory
                     : WithContext("the session sends commands faster than it reads", memory);
}

void Session::Run(const SubscribeCommand& command) {
  if (subscriptions_.Has(command.id)) return CloseForRepeated(command.id);
  subscriptions_.Subscribe(command, last_command_);
}

void Session::Run(const PaceCommand& command) {
  const double rate = command.max_rate;
  if (rate == 0) return sender_.SetSpacing(Duration::zero());
  if (!(rate >= kLowestRate)) {
    return Close(
        InvalidArgument("a maximum rate of {} is below the limit of a frame an hour", rate));
  }
  sender_.SetSpacing(std::chrono::ceil<Duration>(std::chrono::duration<double>(1 / rate)));
}

// Barriers.

void Session::Run(const BarrierCommand& command) {
  FindHeads(barriers_.emplace_back(Barrier{command.id, last_command_, hub_->computed().Now()}));
}

void Session::FindHeads(Barrier& barrier) {
  hub_->router().Heads(lifetime_.Guard([this, &barrier](absl::StatusOr<Position> heads) {
    if (sender_.closed()) return;
    if (!heads.ok()) return FindHeads(barrier);
    hub_->feed().Hear(barrier.heads.emplace(*std::move(heads)));
    hub_->AwaitBarriers(*this);
  }));
}

bool Session::AnswerBarriers() {
  for (; !barriers_.empty(); barriers_.pop_front()) {
    const auto& [id, command, moment, heads] = barriers_.front();
    if (!heads || !subscriptions_.AreLive(command) || !sender_.position()->Covers(*heads) ||
        !subscriptions_.ReachComputed(moment)) {
      return true;
    }
    sender_.Notify({Notice::Kind::kBarrier, SubscriptionId{id}});
  }
  waiting_commands_.Set(deferred_bytes_);
  return false;
}

// Resuming.

void Session::Defer(SessionCommand command) {
  const auto* resume = std::get_if<ResumeCommand>(&command);
  if (resume != nullptr && !std::exchange(checking_token_, true)) {
    hub_->router().Heads(
        lifetime_.Guard([this, position = resume->position](const absl::StatusOr<Position>& heads) {
          Resume(CheckToken(position, heads));
        }));
  }
  deferred_bytes_ += BytesOf(command);
  deferred_.push_back(std::move(command));
}

// The feed would wait for ever at a position that was never committed.
absl::StatusOr<Position> Session::CheckToken(Position position,
                                             const absl::StatusOr<Position>& heads) {
  LG_RETURN_IF_ERROR(heads.status());
  const std::optional<Position> inherited = hub_->router().map().Inherit(std::move(position));
  if (!inherited || !heads->Covers(*inherited)) {
    return FailedPrecondition("the token is from another grid, or the data has been replaced");
  }
  hub_->feed().Hear(*inherited);
  return *inherited;
}

void Session::Resume(absl::StatusOr<Position> position) {
  if (sender_.closed()) return;
  // The client keeps its copies, and tries again.
  if (absl::IsUnavailable(position.status())) return Close(position.status());
  std::vector<SubscribeCommand> resuming;
  std::vector<SessionCommand> others;
  absl::flat_hash_set<SubscriptionId> ids;
  for (SessionCommand& command : std::exchange(deferred_, {})) {
    if (checking_token_ && std::holds_alternative<ResumeCommand>(command)) {
      checking_token_ = false;
    } else if (checking_token_ && HasBinding(command)) {
      const SubscriptionId id = resuming.emplace_back(std::get<SubscribeCommand>(command)).id;
      if (subscriptions_.Has(id) || !ids.insert(id).second) return CloseForRepeated(id);
    } else {
      others.push_back(std::move(command));
    }
  }
  deferred_bytes_ = 0;
  waiting_commands_.Set(0);
  subscriptions_.Resume(resuming, std::move(position), ++last_command_);
  for (SessionCommand& command : others) Send(std::move(command));
}

void Session::OnRightsChanged() {
  if (sender_.closed()) return;
  if (absl::Status end = guest_->Check(); !end.ok()) return Close(std::move(end));
  subscriptions_.ReviewRules();
}

void Session::CloseForRepeated(SubscriptionId id) {
  Close(AlreadyExists("subscription {} already exists in this session", Raw(id)));
}

void Session::Close(absl::Status cause) {
  deferred_.clear();
  subscriptions_.Close(std::move(cause));
}

}  // namespace livegrid::gateway
