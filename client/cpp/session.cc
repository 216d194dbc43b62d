// What a session is asked to do, and how it keeps that going across connections.
#include "client/cpp/session.h"

#include <iterator>
#include <utility>

#include "common/api/parameters.h"

namespace livegrid::client {

Session::Session(Executor& executor, GatewayApi& gateway, Task on_frame_end)
    : executor_(executor),
      gateway_(gateway),
      on_frame_end_(std::move(on_frame_end)),
      connect_(executor, [this] { Connect(); }),
      end_frame_(executor,
                 [this] {
                   if (!answers_.empty()) EndFrame();
                 }),
      release_(executor, [this] {
        if (held_.has_value()) OnMessage(*std::exchange(held_, std::nullopt));
      }) {}

SubscriptionId Session::Subscribe(std::string query, Subscriber& subscriber,
                                  SubscribeOptions options) {
  last_id_ = Next(last_id_);
  while (routes_.contains(last_id_)) last_id_ = Next(last_id_);  // Ids wrap around.
  const SubscriptionId id = last_id_;
  routes_[id] = {.subscriber = &subscriber};
  ++routes_edits_;
  if (absl::Status refusal = CheckStatement("query", query, options.parameters); !refusal.ok()) {
    Answer([this, id](const absl::Status& reason) { Fail(id, reason); }, std::move(refusal));
    return id;
  }
  Request& request = requests_[id];
  request.command = {.id = id,
                     .query = std::move(query),
                     .every_change = options.every_change,
                     .once = options.once,
                     .parameters = std::move(options.parameters)};
  if (options.continues.has_value()) {
    request.holds_copy = true;
    const auto found = inherited_.bindings.find(*options.continues);
    if (found != inherited_.bindings.end() && !options.once) {
      request.command.binding = found->second;
      request.standing = Standing::kWaiting;
    }
  }
  Send(request.command);
  return id;
}

void Session::Modify(SubscriptionId id, std::string query, std::vector<Value> parameters,
                     Callback<absl::Status> done) {
  const auto found = requests_.find(id);
  absl::Status refusal = found == requests_.end() ? NotFound("there is no subscription {}", Raw(id))
                                                  : CheckStatement("query", query, parameters);
  if (!refusal.ok()) return Answer(std::move(done), std::move(refusal));
  ModifyCommand command{id, std::move(query), std::move(parameters)};
  found->second.unanswered.push_back({command, std::move(done)});
  Send(std::move(command));
}

void Session::Cancel(SubscriptionId id) {
  const Subscriber* subscriber = Forget(id, absl::CancelledError("the subscription was cancelled"));
  if (subscriber != nullptr && stream_ != nullptr) stream_->Send(CancelCommand{id});
}

void Session::Barrier(Callback<absl::Status> done) {
  barriers_[++last_barrier_] = std::move(done);
  Send(BarrierCommand{last_barrier_});
}

void Session::SetMaxRate(double frames_per_second) {
  Require(frames_per_second >= 0, "a rate must be a number that is not negative");
  max_rate_ = frames_per_second;
  Send(PaceCommand{max_rate_});
}

void Session::SetPaused(bool paused) {
  paused_ = paused;
  if (!paused && held_.has_value()) release_.Pull();
}

std::string Session::Token() const {
  Require(!delivering_, "a session has no token in the middle of a frame");
  return CurrentToken().ToText();
}

absl::Status Session::ResumeFrom(std::string_view token) {
  Require(last_id_ == SubscriptionId{} && stream_ == nullptr, "only a new session can resume");
  LG_ASSIGN_OR_RETURN(inherited_, ResumeToken::FromText(token));
  progress_ = StreamProgress(inherited_.position);
  return absl::OkStatus();
}

// Copies stand at different positions only for a moment after a reconnection. A token has room for
// one, and keeps that of the copies which have come furthest through a resume.
ResumeToken Session::CurrentToken() const {
  ResumeToken token;
  for (const Standing standing : {Standing::kResumed, Standing::kWaiting, Standing::kRebuilt}) {
    const Position* position = progress_.PositionOf(standing);
    if (position == nullptr || (!token.bindings.empty() && *position != token.position)) continue;
    token.position = *position;
    for (const auto& [id, request] : requests_) {
      if (request.standing == standing && !request.command.binding.empty()) {
        token.bindings[id] = request.command.binding;
      }
    }
  }
  return token;
}

void Session::Send(SessionCommand command) {
  if (stream_ != nullptr) {
    stream_->Send(std::move(command));
  } else {
    connect_.Pull();
  }
}

void Session::Connect() {
  if (requests_.empty() && barriers_.empty()) {
    backoff_.Succeeded();
    return;
  }
  const ResumeToken token = CurrentToken();
  inherited_.bindings.clear();
  progress_ = StreamProgress(token.position);
  stream_ = gateway_.OpenSession();
  if (max_rate_ > 0) stream_->Send(PaceCommand{max_rate_});

  for (const auto& [id, binding] : token.bindings) {
    Request& request = requests_.at(id);
    request.standing = Standing::kWaiting;
    stream_->Send(request.command);
  }
  if (!token.bindings.empty()) stream_->Send(ResumeCommand{token.position});
  for (auto& [id, request] : requests_) {
    if (!token.bindings.contains(id)) {
      request.standing = Standing::kNowhere;
      request.command.binding.clear();
      stream_->Send(request.command);
    }
    for (const Modification& modification : request.unanswered) stream_->Send(modification.command);
  }
  for (const auto& [id, done] : barriers_) stream_->Send(BarrierCommand{id});
  Receive();
}

void Session::Receive() {
  stream_->Receive([this](absl::StatusOr<FrameMessage> message) { OnMessage(std::move(message)); });
}

void Session::OnMessage(absl::StatusOr<FrameMessage> message) {
  if (paused_) {
    held_ = std::move(message);
    return;
  }
  absl::Status status = message.status();
  if (status.ok()) {
    backoff_.Succeeded();
    frame_.insert(frame_.end(), std::make_move_iterator(message->parts.begin()),
                  std::make_move_iterator(message->parts.end()));
    if (message->last) status = DeliverFrame(std::move(message->position));
  }
  if (status.ok()) {
    Receive();
    return;
  }
  stream_.reset();
  frame_.clear();
  outage_ = status;
  if (absl::IsUnavailable(status)) {
    OnOutage(status);
  } else {
    OnFatal(status);
  }
  EndFrame();
}

void Session::OnOutage(const absl::Status& cause) {
  const Time now = executor_.Now();
  connect_.PullAt(backoff_.Failed(now));
  for (const SubscriptionId id : Ids()) {
    const auto found = requests_.find(id);
    if (found == requests_.end()) continue;
    const bool once = found->second.command.once;
    if (once && routes_.at(id).has_rows) {
      Fail(id, WithContext("the result is incomplete", cause));
    } else if (once && backoff_.OutOfPatience(now)) {
      Fail(id, WithContext(fmt::format("no answer for {} s", kPatience.count()), cause));
    } else {
      MarkStale(id, cause);
    }
  }
}

void Session::OnFatal(const absl::Status& cause) {
  for (auto& [id, done] : std::exchange(barriers_, {})) Answer(std::move(done), cause);
  for (const SubscriptionId id : Ids()) Fail(id, cause);
}

Subscriber* Session::Forget(SubscriptionId id, const absl::Status& reason) {
  if (auto request = requests_.extract(id)) {
    for (Modification& modification : request.mapped().unanswered) {
      Answer(std::move(modification.done), reason);
    }
  }
  auto route = routes_.extract(id);
  if (route.empty()) return nullptr;
  ++routes_edits_;
  if (delivering_) retired_.push_back(std::move(route.mapped().layout));
  return route.mapped().subscriber;
}

// A copy, for loops whose callbacks may subscribe and cancel.
std::vector<SubscriptionId> Session::Ids() const {
  std::vector<SubscriptionId> ids;
  ids.reserve(requests_.size());
  for (const auto& [id, request] : requests_) ids.push_back(id);
  return ids;
}

}  // namespace livegrid::client
