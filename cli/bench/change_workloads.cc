#include "cli/bench/change_workloads.h"

namespace livegrid::cli::bench {
namespace {

constexpr size_t kRows = 100'000;
constexpr size_t kQueries = 10'000;

}  // namespace

absl::Status MeasureOrders(Testbed& testbed, const Settings& settings, Report& report) {
  return RunChanges(testbed, OrderQueries(settings.QueriesOr(kQueries)), settings.LoadOn(kRows),
                    report);
}

absl::Status MeasureLeaderboard(Testbed& testbed, const Settings& settings, Report& report) {
  return RunChanges(testbed, LeaderboardQueries(settings.QueriesOr(1000)), settings.LoadOn(kRows),
                    report);
}

absl::Status MeasureFailover(Testbed& testbed, const Settings& settings, Report& report) {
  return RunFailover(testbed, OrderQueries(settings.QueriesOr(kQueries)),
                     settings.LoadOn(kRows, /*usual_rate=*/20'000), report);
}

}  // namespace livegrid::cli::bench
