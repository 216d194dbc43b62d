#include "cli/bench/stopwatch.h"

#include <algorithm>
#include <cmath>

namespace livegrid::cli::bench {

using Seconds = std::chrono::duration<double>;

Stopwatch::Stopwatch(Time start, uint64_t rate, size_t rows, Duration length)
    : start_(start), rate_(rate), latest_(rows, kNone) {
  constexpr uint64_t kMostReserved = 100'000'000;
  log_.reserve(std::min(DueBy(start + length), kMostReserved));
  previous_.reserve(log_.capacity());
}

Time Stopwatch::DueTime(uint64_t change) const {
  return start_ +
         std::chrono::duration_cast<Duration>(Seconds(static_cast<double>(change) / rate_));
}

uint64_t Stopwatch::DueBy(Time now) const {
  return 1 + static_cast<uint64_t>(Seconds(now - start_).count() * rate_);
}

void Stopwatch::Applied(uint32_t id, double price, Time now) {
  for (auto next = static_cast<uint32_t>(previous_.size()); next < log_.size(); ++next) {
    previous_.push_back(std::exchange(latest_[log_[next].id], next));
  }
  if (id >= latest_.size()) return;
  const auto cents = static_cast<uint32_t>(std::lround(price * 100));
  uint32_t change = latest_[id];
  while (change != kNone && log_[change].cents != cents) change = previous_[change];
  if (change != kNone) Applied(change, now);
}

void Stopwatch::Applied(uint64_t change, Time now) { samples_.Add(now - DueTime(change)); }

}  // namespace livegrid::cli::bench
