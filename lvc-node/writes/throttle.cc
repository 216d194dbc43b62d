#include "lvc-node/writes/throttle.h"

#include <algorithm>
#include <utility>

namespace livegrid::node {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double kStep = 1.125;
// A limit this far above what writers send is no longer doing anything.
constexpr double kSlack = 8;
constexpr auto kLongestPause = std::chrono::seconds(1);

}  // namespace

void Throttle::Report(double fullness, Time now) {
  EndWindows(now);
  if (fullness > strongest_) strongest_ = std::min(fullness, 1.0);
}

void Throttle::Admit(size_t bytes, Time now) {
  EndWindows(now);
  admitted_ += bytes;
  if (!rate_) return;
  const auto cost = std::chrono::ceil<Duration>(Seconds(static_cast<double>(bytes) / *rate_));
  open_at_ = std::min(std::max<Time>(open_at_, now - (kWindow / 10)) + cost, now + kLongestPause);
}

bool Throttle::IsClosed(Time now) {
  EndWindows(now);
  return rate_ && now < open_at_;
}

void Throttle::EndWindows(Time now) {
  if (now < window_end_) return;
  const Seconds length = now - std::exchange(window_end_, now + kWindow) + kWindow;
  const double recent = static_cast<double>(std::exchange(admitted_, 0)) / length.count();
  if (const double strongest = std::exchange(strongest_, 0); strongest > 0) {
    rate_ = std::max(kFloorBytesPerSecond, rate_.value_or(recent) * (1 - (strongest / 2)));
  } else if (rate_ && (now < open_at_ || *rate_ < kSlack * recent)) {
    *rate_ *= kStep;
  } else {
    rate_.reset();
  }
}

}  // namespace livegrid::node
