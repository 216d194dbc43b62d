#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "common/base/executor.h"

namespace livegrid::cli::bench {

// Any number of times, in fixed memory, so that recording one never stalls what is being timed.
class Latencies {
 public:
  void Add(Duration time) {
    const auto nanos = static_cast<uint64_t>(std::max<int64_t>(time.count(), 0));
    const size_t shift = std::bit_width(nanos / (2 * kStepsInOctave));
    ++counts_[(shift * kStepsInOctave) + (nanos >> shift)];
    ++size_;
    longest_ = std::max(longest_, time);
  }

  size_t size() const { return size_; }
  // The time that this share of them did not exceed, rounded up by at most 0.2%.
  Duration Percentile(double share) const;

 private:
  static constexpr size_t kStepsInOctave = 512;

  std::vector<uint64_t> counts_ = std::vector<uint64_t>(64 * kStepsInOctave);
  size_t size_ = 0;
  Duration longest_{};
};

}  // namespace livegrid::cli::bench
