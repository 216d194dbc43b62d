#pragma once

#include <cstddef>
#include <optional>

#include "common/base/executor.h"

namespace livegrid::node {

// How fast a node admits writes while gateways report that they are behind. In each short window
// the strongest report cuts the rate, down to a floor; a window with none raises it a step. So a
// gateway that has died holds up nothing.
class Throttle {
 public:
  static constexpr auto kWindow = std::chrono::milliseconds(100);
  static constexpr double kFloorBytesPerSecond = 256 * 1024;

  // `fullness` is from 0 to 1.
  void Report(double fullness, Time now);
  void Admit(size_t bytes, Time now);
  bool IsClosed(Time now);

 private:
  void EndWindows(Time now);

  std::optional<double> rate_;  // Bytes a second.
  Time open_at_;
  Time window_end_;
  double strongest_ = 0;
  size_t admitted_ = 0;
};

}  // namespace livegrid::node
