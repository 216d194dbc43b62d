#include "gateway/door/door_call.h"

#include <algorithm>

namespace livegrid::gateway {
namespace {

constexpr auto kShortPause = std::chrono::milliseconds(100);

}  // namespace

absl::Status DoorCall::StartVisit(GatewayHost& gateway, std::string_view token) {
  LG_ASSIGN_OR_RETURN(visit_, gateway.Admit(token));
  visit_->WatchEnd([this](const absl::Status& cause) { OnVisitEnded(cause); });
  return absl::OkStatus();
}

void DoorCall::AfterPause(Task task) {
  const Time until = visit_->paused_until();
  if (until <= executor_.Now()) return task();
  executor_.PostAt(
      until, WhileOpen([this, task = std::move(task)]() mutable { AfterPause(std::move(task)); }));
}

void DoorCall::AfterShortPause(Task task) {
  const Time until = visit_->paused_until();
  const Time now = executor_.Now();
  if (until <= now) return task();
  executor_.PostAt(std::min(until, now + kShortPause), WhileOpen(std::move(task)));
}

}  // namespace livegrid::gateway
