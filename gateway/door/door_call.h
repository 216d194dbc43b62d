#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "common/api/visit.h"

namespace livegrid::gateway {

// What a call has in common at every door: a token lets it in, its work is on its user's account,
// and it ends once. All of it runs on the call's loop.
class DoorCall {
 public:
  explicit DoorCall(Executor& executor) : executor_(executor) {}
  virtual ~DoorCall() = default;

 protected:
  // Its token has expired, or is no longer valid.
  virtual void OnVisitEnded(const absl::Status& cause) = 0;

  Executor& executor() const { return executor_; }

  absl::Status StartVisit(GatewayHost& gateway, std::string_view token);
  bool admitted() const { return visit_ != nullptr; }
  Visit& visit() const { return *visit_; }
  // Once all that came from the visit has been destroyed.
  void EndVisit() { visit_.reset(); }

  // Runs `task` once the user may have more of the CPU, which may be at once.
  void AfterPause(Task task);
  // The same between two pages of events, where it waits only a moment: a copy that says it is live
  // must keep moving. To its session the client is then a slow one, whose changes are merged.
  void AfterShortPause(Task task);
  // Charges the user for work that the door does itself, such as spelling rows out.
  void ChargeSince(Time start) { visit_->Spend(executor_.Now() - start); }

  bool ended() const { return ended_; }
  // Returns whether it was still open.
  bool MarkEnded() { return !std::exchange(ended_, true); }

  // A callback that does nothing once the call has ended.
  template <typename Function>
  auto WhileOpen(Function function) {
    return lifetime_.Guard([this, function = std::move(function)](auto&&... args) mutable {
      if (!ended_) function(std::forward<decltype(args)>(args)...);
    });
  }
  const Lifetime& lifetime() const { return lifetime_; }

 private:
  Executor& executor_;
  std::unique_ptr<Visit> visit_;
  bool ended_ = false;
  Lifetime lifetime_;
};

}  // namespace livegrid::gateway
