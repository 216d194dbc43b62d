#include "cli/load/pacer.h"

#include <algorithm>

#include "common/data/decimal.h"

namespace livegrid::cli {
namespace {

constexpr std::chrono::milliseconds kMostCatchUp{250};
constexpr double kMostSeconds = 1e9;  // Which the clock's 64 bits can still add.

}  // namespace

Pacer::Clock::time_point Pacer::Due(std::optional<Timestamp> time, Clock::time_point now) {
  const auto since_start = std::chrono::round<Clock::duration>(
      std::chrono::duration<double>(std::min(SecondsUntil(time), kMostSeconds)));
  start_ = std::max(start_.value_or(now), now - kMostCatchUp - since_start);
  return *start_ + since_start;
}

double Pacer::SecondsUntil(std::optional<Timestamp> time) {
  if (rate_ > 0) return static_cast<double>(rows_++) / rate_;
  if (time) {
    if (!first_time_) first_time_ = time;
    const Int128 nanos = Int128{time->nanos} - first_time_->nanos;
    latest_ = std::max(latest_, static_cast<double>(nanos) / 1e9);
  }
  return latest_ / speed_;
}

}  // namespace livegrid::cli
