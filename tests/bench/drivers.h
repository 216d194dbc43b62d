// What peer_bench does. A driver's server is on loopback and holds nothing yet. A run ends when
// the last message has arrived, and fails unless exactly the right number did.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>

#include "cli/bench/report.h"
#include "common/base/executor.h"
#include "common/base/status.h"

namespace livegrid::peers {

using cli::bench::Report;

struct Settings {
  uint64_t port = 0;
  uint64_t rows = 100'000;
  uint64_t queries = 10'000;
  uint64_t seconds = 5;
  uint64_t rate = 0;         // Changes a second; flat out if zero.
  uint64_t connections = 0;  // The driver's own choice, if zero.
  uint64_t changes = 1'500'000;
};

absl::Status RunNatsOrders(const Settings& settings, Report& report);
absl::Status RunNatsFanout(const Settings& settings, Report& report);
absl::Status RunRedisOrders(const Settings& settings, Report& report);
absl::Status WriteOrderFiles(const Settings& settings, const std::filesystem::path& folder,
                             Report& report);

// How long a server may stay silent.
inline constexpr std::chrono::seconds kPatience{30};

inline Time Now() { return Time(std::chrono::steady_clock::now().time_since_epoch()); }

// Under the names that `livegrid bench` gives them.
inline void ReportRates(Duration taken, double changes, double events, Report& report) {
  const double seconds = std::chrono::duration<double>(taken).count();
  report.Add("seconds", seconds, 2);
  report.Add("changes", changes, 0);
  report.Add("changes_per_second", changes / seconds, 0);
  report.Add("events_per_change", events / changes, 3);
  report.Add("events_per_second", events / seconds, 0);
}

}  // namespace livegrid::peers
