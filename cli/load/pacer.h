#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "common/data/value.h"

namespace livegrid::cli {

// At most one of `rate` and `time_field` is set.
struct Pace {
  double rate = 0;  // Rows a second.
  std::string time_field;
  double speed = 0;  // Seconds of that field to a second of the clock. If it is not set, 1.

  bool is_limited() const { return rate > 0 || !time_field.empty(); }
};

// Says when each row may go: evenly, or as far apart as the rows' own times. After a stall it makes
// up for only a moment, so a pace is also a ceiling.
class Pacer {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Pacer(const Pace& pace) : rate_(pace.rate), speed_(pace.speed > 0 ? pace.speed : 1) {}

  bool has_started() const { return start_.has_value(); }
  // Without a rate, a row that is out of order or has no time goes with the one before it.
  Clock::time_point Due(std::optional<Timestamp> time, Clock::time_point now);

 private:
  // From the first row's turn to this one's.
  double SecondsUntil(std::optional<Timestamp> time);

  double rate_;
  double speed_;
  std::optional<Clock::time_point> start_;
  uint64_t rows_ = 0;
  std::optional<Timestamp> first_time_;
  double latest_ = 0;  // Seconds after it.
};

}  // namespace livegrid::cli
