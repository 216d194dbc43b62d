// What a benchmark does with its testbed. A run fails if any copy ends up wrong.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "cli/bench/report.h"
#include "cli/bench/testbed.h"
#include "cli/bench/workloads.h"

namespace livegrid::cli::bench {

struct Load {
  size_t rows = 100'000;
  Duration length{};
  uint64_t rate = 0;  // Changes a second; flat out if zero.
  bool allow_resets = false;
  uint64_t churn = 0;  // Subscriptions that are cancelled and replaced each second.
};

// Changes the table under live queries. The load's churn takes the `replacements` in turn.
absl::Status RunChanges(Testbed& testbed, std::span<const Query> queries, const Load& load,
                        Report& report, std::span<const Query> replacements = {});

// The same on a cluster, at a fixed rate, while a node joins, one is drained, one is restarted and
// one is killed. It takes as long as those do.
absl::Status RunFailover(Testbed& testbed, std::span<const Query> queries, Load load,
                         Report& report);

enum class ProcessorPart : uint8_t { kFormula, kView, kMatcher };

// Sends the load through each in turn, or through `only`.
absl::Status RunProcessors(Testbed& testbed, std::optional<ProcessorPart> only, const Load& load,
                           Report& report);

}  // namespace livegrid::cli::bench
