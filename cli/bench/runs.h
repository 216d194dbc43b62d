// What a benchmark does with its testbed. A run fails if any copy ends up wrong.
#pragma once

#include <cstdint>
#include <span>

#include "cli/bench/report.h"
#include "cli/bench/testbed.h"
#include "cli/bench/workloads.h"

namespace livegrid::cli::bench {

struct Load {
  size_t rows = 100'000;
  Duration length{};
  uint64_t rate = 0;  // Changes a second; flat out if zero.
};

// Changes the table under live queries.
absl::Status RunChanges(Testbed& testbed, std::span<const Query> queries, const Load& load,
                        Report& report);

// Compares the server's resident memory at a tenth of `rows` and at all of them.
absl::Status RunMemory(Testbed& testbed, size_t rows, Report& report);

}  // namespace livegrid::cli::bench
