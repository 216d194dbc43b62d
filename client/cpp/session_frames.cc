// How a session hands a frame to its subscribers. Any callback may subscribe or cancel, so nothing
// that was looked up before one is used after it.
#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <variant>

#include "client/cpp/session.h"

namespace livegrid::client {
namespace {

constexpr size_t kCachedRoutes = 1024;

}  // namespace

struct Session::Stretch {
  static constexpr size_t kEvents = 32;

  RowEvent Event(size_t i) const { return {deltas, first + i, *routes[i]->layout}; }

  const Deltas& deltas;
  size_t first = 0;
  size_t size = 0;
  std::array<Route*, kEvents> routes{};  // Null where the subscription has been cancelled.
  // The first layout that is met is tried on all events at once, since it is usually theirs too.
  bool tried_all = false;
  const ResultLayout* fitting = nullptr;
};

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

// With many subscriptions, an event's route, its subscriber and the subscriber's row are each out
// of the cache. So each is asked for across a whole stretch before any is needed.
absl::Status Session::DeliverRows(const Buffer& bytes) {
  LG_ASSIGN_OR_RETURN(const Deltas deltas, Deltas::Decode(bytes));
  Stretch stretch{deltas};
  while (stretch.first < deltas.events().size()) {
    LG_RETURN_IF_ERROR(FindRoutes(stretch));
    for (const int step : {0, 1}) {
      for (size_t i = 0; i < stretch.size; ++i) {
        if (const Route* route = stretch.routes[i]) {
          route->subscriber->Prefetch(stretch.Event(i), step);
        }
      }
    }
    size_t done = 0;
    for (const uint64_t edits = routes_edits_; done < stretch.size && edits == routes_edits_;
         ++done) {
      Route* route = stretch.routes[done];
      if (route == nullptr) continue;
      route->has_rows = true;
      route->subscriber->OnRow(stretch.Event(done));
    }
    stretch.first += done;
  }
  return absl::OkStatus();
}

absl::Status Session::FindRoutes(Stretch& stretch) {
  const std::span rest = stretch.deltas.events().subscriptions.subspan(stretch.first);
  stretch.size = std::min(rest.size(), Stretch::kEvents);
  if (routes_.size() > kCachedRoutes) {
    const size_t next_end = std::min(rest.size(), 2 * Stretch::kEvents);
    for (size_t i = stretch.size; i < next_end; ++i) routes_.prefetch(rest[i]);
  }
  for (size_t i = 0; i < stretch.size; ++i) {
    const auto found = routes_.find(rest[i]);
    Route* route = stretch.routes[i] = found == routes_.end() ? nullptr : &found->second;
    if (route == nullptr) continue;
    if (route->layout == nullptr) return DataLoss("rows came before their subscription started");
    __builtin_prefetch(route->subscriber);
    __builtin_prefetch(reinterpret_cast<const char*>(route->subscriber) + 56);
    if (!std::exchange(stretch.tried_all, true) && AllEventsFit(stretch.deltas, *route->layout)) {
      stretch.fitting = route->layout.get();
    }
    if (route->layout.get() != stretch.fitting) LG_RETURN_IF_ERROR(stretch.Event(i).Check());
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
  if (last_layout_ == nullptr || *last_layout_ != *notice.layout) last_layout_ = notice.layout;
  const std::shared_ptr<const ResultLayout> previous = std::exchange(route.layout, last_layout_);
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
