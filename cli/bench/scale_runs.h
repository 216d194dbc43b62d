// The workloads that ask how a server bears size, and the replay of a real feed.
#pragma once

#include "cli/bench/settings.h"

namespace livegrid::cli::bench {

// Starts all the subscriptions at once, and times steady writes before and meanwhile.
absl::Status MeasureStorm(Testbed& testbed, const Settings& settings, Report& report);

// Sends a recorded feed again and again, under queries that are made from its own values.
absl::Status MeasureReplay(Testbed& testbed, const Settings& settings, Report& report);

// Compares the server's resident memory at a tenth of the rows and at all of them, and then
// between rounds that replace every row.
absl::Status MeasureMemory(Testbed& testbed, const Settings& settings, Report& report);

// Compares the server's resident memory without subscriptions and with idle ones.
absl::Status MeasureSubscriptions(Testbed& testbed, const Settings& settings, Report& report);

// Times a start after a clean stop, and one after SIGKILL under load.
absl::Status MeasureRestart(Testbed& testbed, const Settings& settings, Report& report);

}  // namespace livegrid::cli::bench
