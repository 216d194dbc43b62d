#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace livegrid::cli {

// Spaces rows evenly. After a stall it makes up for only a moment, so a rate is also a ceiling.
class Pacer {
 public:
  using Clock = std::chrono::steady_clock;

  Pacer(uint64_t rows_per_second, Clock::time_point now) : rate_(rows_per_second), start_(now) {}

  // When the next row may go.
  Clock::time_point Next(Clock::time_point now) {
    const std::chrono::duration<double> offset(static_cast<double>(rows_++) / rate_);
    const auto since_start = std::chrono::duration_cast<Clock::duration>(offset);
    start_ = std::max(start_, now - kMostCatchUp - since_start);
    return start_ + since_start;
  }

 private:
  static constexpr std::chrono::milliseconds kMostCatchUp{250};

  uint64_t rate_;
  uint64_t rows_ = 0;
  Clock::time_point start_;
};

}  // namespace livegrid::cli
