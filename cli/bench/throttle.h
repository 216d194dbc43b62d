#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "common/base/executor.h"

namespace livegrid::cli::bench {

// Keeps a flat-out load within about half a second of its subscribers. Acknowledgements cannot:
// a change may take a microsecond to write and a millisecond to deliver. All counts are of changes.
class Throttle {
 public:
  explicit Throttle(Time start) : start_(start) {}

  bool HoldsBack(uint64_t sent) const { return sent - delivered_ >= window_; }
  size_t batch_size() const { return std::min(window_ / kParts, kLargestBatch); }

  // Whether to ask now, with a barrier, when what has been answered has also been delivered. If so,
  // it counts on a call of Delivered.
  bool ShouldAsk(uint64_t sent, uint64_t answered) {
    const bool stuck = answered == sent && answered > asked_ && HoldsBack(sent);
    if (!stuck && answered - asked_ < window_ / kParts) return false;
    asked_ = answered;
    return true;
  }

  void Delivered(uint64_t changes, Time now) {
    delivered_ = std::max(delivered_, changes);
    const double share_of_run = kLag / std::max(now - start_, Duration(1));
    window_ = std::max(kLeastWindow, static_cast<uint64_t>(delivered_ * share_of_run));
  }

 private:
  static constexpr std::chrono::duration<double> kLag{0.5};
  static constexpr uint64_t kLeastWindow = 512;
  static constexpr uint64_t kLargestBatch = 4096;
  static constexpr uint64_t kParts = 4;

  Time start_;
  uint64_t window_ = kLeastWindow;
  uint64_t asked_ = 0;
  uint64_t delivered_ = 0;
};

}  // namespace livegrid::cli::bench
