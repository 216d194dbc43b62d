#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "cli/load/record_reader.h"
#include "cli/load/spelling.h"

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

  Pacer(Pace pace, Spelling spelling) : pace_(std::move(pace)), spelling_(std::move(spelling)) {}

  // A row that is out of order or has no time goes with the one before it. That the first has none
  // is an error, since then the options are more likely at fault.
  absl::StatusOr<Clock::time_point> Due(const Record& row, Clock::time_point now);

 private:
  // From the first row's turn to this one's.
  absl::StatusOr<double> SecondsUntil(const Record& row);
  absl::StatusOr<Timestamp> TimeOf(const Record& row);

  Pace pace_;
  Spelling spelling_;
  std::optional<Clock::time_point> start_;
  uint64_t rows_ = 0;
  std::optional<Timestamp> first_time_;
  double latest_ = 0;  // Seconds after it.
  // The time's field as the last row had it.
  size_t place_ = 0;
  std::string name_ = pace_.time_field;
};

}  // namespace livegrid::cli
