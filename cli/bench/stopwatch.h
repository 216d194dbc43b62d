#pragma once

#include <cstdint>
#include <vector>

#include "cli/bench/latencies.h"
#include "cli/bench/order_table.h"
#include "common/base/executor.h"

namespace livegrid::cli::bench {

// Times changes in an open loop. Change i is due i / rate seconds after the start, and its clock
// runs from then, however late it was sent.
class Stopwatch {
 public:
  // It makes room for `length`, since growing would stall what it times.
  Stopwatch(Time start, uint64_t rate, size_t rows, Duration length = {});

  // How many changes are due by `now`.
  uint64_t DueBy(Time now) const;
  Time DueTime(uint64_t change) const;
  // The changes that have been sent, in order. Append to it.
  std::vector<OrderTable::Change>& log() { return log_; }

  // A subscriber has applied what came of this change.
  void Applied(uint64_t change, Time now);
  // The same for the change in the log that gave this row this price.
  void Applied(uint32_t id, double price, Time now);

  size_t samples() const { return samples_.size(); }
  // The time that this share of the samples did not exceed. There must be some.
  Duration Percentile(double share) const { return samples_.Percentile(share); }

 private:
  static constexpr uint32_t kNone = ~uint32_t{0};

  Time start_;
  uint64_t rate_;
  std::vector<OrderTable::Change> log_;
  std::vector<uint32_t> latest_;    // For each row, its last change.
  std::vector<uint32_t> previous_;  // For each change, that row's change before it.
  Latencies samples_;
};

}  // namespace livegrid::cli::bench
