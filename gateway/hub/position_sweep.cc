#include "gateway/hub/position_sweep.h"

#include "gateway/session/subscription_set.h"

namespace livegrid::gateway {
namespace {

constexpr Duration kSweepTime = std::chrono::seconds(1);
constexpr size_t kSessionsAtOnce = 32;

}  // namespace

void PositionSweep::Step() {
  if (last_told_ == 0) {
    began_at_ = feed_.position();
    due_ = executor_.Now();
  }
  auto next = sessions_.upper_bound(last_told_);
  for (size_t told = 0; told < kSessionsAtOnce && next != sessions_.end(); ++told, ++next) {
    last_told_ = next->first;
    next->second->SendPosition();
  }
  if (next == sessions_.end()) last_told_ = 0;
  if (last_told_ == 0 && began_at_ == feed_.position()) return;
  due_ += StepTime();
  step_.PullAt(due_);
}

Duration PositionSweep::StepTime() const {
  return kSweepTime / static_cast<int64_t>((sessions_.size() / kSessionsAtOnce) + 1);
}

}  // namespace livegrid::gateway
