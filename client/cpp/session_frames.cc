// How a session hands a frame to its subscribers. Any callback may subscribe or cancel, so nothing
// that was looked up before one is used after it.
#include <utility>
#include <variant>

#include "client/cpp/session.h"

namespace livegrid::client {

absl::Status Session::DeliverFrame(Position position) {
  absl::Status status;
  delivering_ = true;
  for (const FramePart& part : frame_) {
    if (const auto* rows = std::get_if<Buffer>(&part)) {
      status = DeliverRows(*rows);
      if (!status.ok()) break;
    } else {
      DeliverNotice(std::get<Notice>(part));
    }
  }
  delivering_ = false;
  LG_RETURN_IF_ERROR(status);
  frame_.clear();
  progress_.EndFrame(std::move(position));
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
    auto barrier = barriers_.extract(Raw(notice.id));
    if (barrier) Answer(std::move(barrier.mapped()), notice.reason);
    return;
  }
  const auto found = requests_.find(notice.id);
  if (found == requests_.end()) return;
  Request& request = found->second;
  Route& route = routes_.at(notice.id);
  request.standing = StandingAfter(request.standing, notice.kind);
  switch (notice.kind) {
    case Notice::Kind::kStarted:
      return Start(notice);
    case Notice::Kind::kLive:
      return GoLive(notice);
    case Notice::Kind::kStale:
      return MarkStale(notice.id, notice.reason);
    case Notice::Kind::kReset:
      request.stale = request.holds_copy = route.has_rows = false;
      return route.subscriber->OnReset(notice.reason);
    case Notice::Kind::kError:
      return Fail(notice.id, notice.reason);
    case Notice::Kind::kTotal:
      return route.subscriber->OnTotal(notice.total.value_or(0));
    case Notice::Kind::kModified:
    case Notice::Kind::kRefused:
      return AnswerModify(notice);
    case Notice::Kind::kCancelled:
    case Notice::Kind::kBarrier:
      break;
  }
}

void Session::Start(const Notice& notice) {
  Request& request = requests_.at(notice.id);
  Route& route = routes_.at(notice.id);
  Subscriber& subscriber = *route.subscriber;
  const std::shared_ptr<const ResultLayout> previous = std::exchange(route.layout, notice.layout);
  const bool same_shape = previous != nullptr && SameShape(*previous, *notice.layout);
  const bool held_copy = std::exchange(request.holds_copy, true) || route.has_rows;
  request.command.binding = notice.binding;
  if (request.standing != Standing::kResumed) {
    request.stale = route.has_rows = false;
    if (held_copy) {
      subscriber.OnReset(previous == nullptr
                             ? FailedPrecondition("the token holds no position for this query")
                             : WithContext("the connection was replaced", outage_));
    }
  } else if (previous != nullptr && !same_shape) {
    stream_->Send(CancelCommand{notice.id});
    return Fail(notice.id, DataLoss("the query was resumed with other columns"));
  }
  if (!same_shape && routes_.contains(notice.id)) subscriber.OnStarted(*notice.layout);
}

void Session::GoLive(const Notice& notice) {
  Subscriber& subscriber = *routes_.at(notice.id).subscriber;
  if (notice.total.has_value()) subscriber.OnTotal(*notice.total);
  const auto found = requests_.find(notice.id);
  if (found == requests_.end()) return;
  found->second.stale = false;
  found->second.holds_copy = true;
  if (found->second.command.once) Forget(notice.id, FailedPrecondition("the query has ended"));
  subscriber.OnLive();
}

void Session::AnswerModify(const Notice& notice) {
  Request& request = requests_.at(notice.id);
  if (request.unanswered.empty()) return;
  Modification modification = std::move(request.unanswered.front());
  request.unanswered.erase(request.unanswered.begin());
  if (notice.kind == Notice::Kind::kModified) {
    request.command.query = std::move(modification.command.query);
    request.command.parameters = std::move(modification.command.parameters);
    request.command.binding = notice.binding;
  }
  Answer(std::move(modification.done), notice.reason);
}

void Session::MarkStale(SubscriptionId id, const absl::Status& reason) {
  if (!std::exchange(requests_.at(id).stale, true)) routes_.at(id).subscriber->OnStale(reason);
}

void Session::Fail(SubscriptionId id, const absl::Status& reason) {
  if (Subscriber* subscriber = Forget(id, reason)) subscriber->OnError(reason);
}

void Session::Answer(Callback<absl::Status> done, absl::Status result) {
  if (!done) return;
  answers_.emplace_back(
      [done = std::move(done), result = std::move(result)]() mutable { done(std::move(result)); });
  if (!delivering_) end_frame_.Pull();
}

void Session::EndFrame() {
  retired_.clear();
  for (Task& answer : std::exchange(answers_, {})) answer();
  if (on_frame_end_) on_frame_end_();
}

}  // namespace livegrid::client
