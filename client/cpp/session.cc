#include "client/cpp/session.h"

#include <iterator>
#include <utility>
#include <variant>

#include "common/base/limits.h"

namespace livegrid::client {

Session::Session(Executor& executor, GatewayApi& gateway, Task on_frame_end)
    : executor_(executor),
      gateway_(gateway),
      on_frame_end_(std::move(on_frame_end)),
      connect_(executor, [this] { Connect(); }) {}

SubscriptionId Session::Subscribe(std::string query, Subscriber& subscriber,
                                  SubscribeOptions options) {
  last_id_ = Next(last_id_);
  while (routes_.contains(last_id_)) last_id_ = Next(last_id_);  // Ids wrap around.
  if (query.size() > limits::kSqlBytes) {
    // Sent on, it could be too large for a message, and that would end the whole session.
    Refuse(last_id_, subscriber,
           LimitExceeded("the query has {} bytes, over the limit of {}", query.size(),
                         limits::kSqlBytes));
    return last_id_;
  }
  SubscribeCommand command{.id = last_id_,
                           .query = std::move(query),
                           .every_change = options.every_change,
                           .once = options.once};
  routes_[last_id_] = {.subscriber = &subscriber};
  requests_[last_id_] = {.command = command};
  Send(std::move(command));
  return last_id_;
}

void Session::Refuse(SubscriptionId id, Subscriber& subscriber, absl::Status reason) {
  routes_[id] = {.subscriber = &subscriber};
  executor_.Post(lifetime_.Guard([this, id, reason = std::move(reason)] {
    Fail(id, reason);
    EndFrame();
  }));
}

void Session::Cancel(SubscriptionId id) {
  if (Forget(id) != nullptr && stream_ != nullptr) stream_->Send(CancelCommand{id});
}

void Session::Barrier(Callback<absl::Status> done) {
  barriers_[++last_barrier_] = std::move(done);
  Send(BarrierCommand{last_barrier_});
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
  stream_ = gateway_.OpenSession();
  for (const auto& [id, request] : requests_) stream_->Send(request.command);
  for (const auto& [id, done] : barriers_) stream_->Send(BarrierCommand{id});
  Receive();
}

void Session::Receive() {
  stream_->Receive([this](absl::StatusOr<FrameMessage> message) { OnMessage(std::move(message)); });
}

void Session::OnMessage(absl::StatusOr<FrameMessage> message) {
  absl::Status status = message.status();
  if (status.ok()) {
    backoff_.Succeeded();
    frame_.insert(frame_.end(), std::make_move_iterator(message->parts.begin()),
                  std::make_move_iterator(message->parts.end()));
    if (message->last) status = DeliverFrame();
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

absl::Status Session::DeliverFrame() {
  for (const FramePart& part : frame_) {
    if (const auto* rows = std::get_if<Buffer>(&part)) {
      LG_RETURN_IF_ERROR(DeliverRows(*rows));
    } else {
      DeliverNotice(std::get<Notice>(part));
    }
  }
  frame_.clear();
  EndFrame();
  return absl::OkStatus();
}

absl::Status Session::DeliverRows(const Buffer& bytes) {
  LG_ASSIGN_OR_RETURN(const Deltas deltas, Deltas::Decode(bytes));
  const Deltas::Events& events = deltas.events();
  for (size_t i = 0; i < events.size(); ++i) {
    const auto found = routes_.find(events.subscriptions[i]);
    if (found == routes_.end()) continue;  // Cancelled.
    Route& route = found->second;
    if (route.layout == nullptr) return DataLoss("rows came before their subscription started");
    const RowEvent event(deltas, i, *route.layout);
    LG_RETURN_IF_ERROR(event.Check());
    route.has_rows = true;
    route.subscriber->OnRow(event);
  }
  return absl::OkStatus();
}

void Session::DeliverNotice(const Notice& notice) {
  if (notice.kind == Notice::Kind::kBarrier) {
    AnswerBarrier(Raw(notice.id), notice.reason);
    return;
  }
  const auto found = requests_.find(notice.id);
  if (found == requests_.end()) return;
  Request& request = found->second;
  Subscriber& subscriber = *routes_.at(notice.id).subscriber;
  switch (notice.kind) {
    case Notice::Kind::kStarted:
      Start(notice.id, notice.layout);
      break;
    case Notice::Kind::kLive:
      request.stale = false;
      if (request.command.once) Forget(notice.id);
      subscriber.OnLive();
      break;
    case Notice::Kind::kStale:
      MarkStale(notice.id, notice.reason);
      break;
    case Notice::Kind::kReset:
      request.stale = false;
      routes_.at(notice.id).has_rows = false;
      subscriber.OnReset(notice.reason);
      break;
    case Notice::Kind::kError:
      Fail(notice.id, notice.reason);
      break;
    case Notice::Kind::kCancelled:
    case Notice::Kind::kBarrier:
      break;
  }
}

void Session::Start(SubscriptionId id, const std::shared_ptr<const ResultLayout>& layout) {
  Route& route = routes_.at(id);
  Subscriber& subscriber = *route.subscriber;
  const std::shared_ptr<const ResultLayout> previous = std::exchange(route.layout, layout);
  route.has_rows = false;
  requests_.at(id).stale = false;
  if (previous != nullptr) {
    subscriber.OnReset(WithContext("the connection was replaced", outage_));
    if (!routes_.contains(id) || *previous == *layout) return;
  }
  subscriber.OnStarted(*layout);
}

void Session::MarkStale(SubscriptionId id, const absl::Status& reason) {
  if (!std::exchange(requests_.at(id).stale, true)) routes_.at(id).subscriber->OnStale(reason);
}

void Session::Fail(SubscriptionId id, const absl::Status& reason) {
  if (Subscriber* subscriber = Forget(id)) subscriber->OnError(reason);
}

void Session::AnswerBarrier(uint32_t id, const absl::Status& result) {
  if (auto barrier = barriers_.extract(id)) barrier.mapped()(result);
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
  auto barriers = std::exchange(barriers_, {});
  for (const SubscriptionId id : Ids()) Fail(id, cause);
  for (auto& [id, done] : barriers) done(cause);
}

void Session::EndFrame() {
  retired_.clear();
  if (on_frame_end_) on_frame_end_();
}

Subscriber* Session::Forget(SubscriptionId id) {
  requests_.erase(id);
  auto route = routes_.extract(id);
  if (route.empty()) return nullptr;
  if (!frame_.empty()) retired_.push_back(std::move(route.mapped().layout));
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
