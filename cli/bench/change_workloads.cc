#include "cli/bench/change_workloads.h"

#include <absl/functional/function_ref.h>

#include <algorithm>

namespace livegrid::cli::bench {
namespace {

constexpr size_t kRows = 100'000;
constexpr size_t kQueries = 10'000;
constexpr size_t kMostReplacements = 100'000;  // Then churn takes them again.

// `make` gives any number of queries, all of one kind.
absl::Status Measure(Testbed& testbed, const Settings& settings, size_t usual_queries,
                     absl::FunctionRef<std::vector<Query>(size_t)> make, Report& report) {
  LG_RETURN_IF_ERROR(testbed.Connect(settings.ConnectionsOr(1)));
  Load load = settings.LoadOn(kRows);
  load.churn = settings.churn;
  const size_t count = settings.QueriesOr(usual_queries);
  const std::vector<Query> all =
      make(count + std::min<size_t>(settings.churn * settings.seconds, kMostReplacements));
  return RunChanges(testbed, std::span(all).first(count), load, report,
                    std::span(all).subspan(count));
}

}  // namespace

absl::Status MeasureOrders(Testbed& testbed, const Settings& settings, Report& report) {
  if (!settings.zipf) return Measure(testbed, settings, kQueries, OrderQueries, report);
  testbed.table().set_skew(OrderTable::Skew::kZipf);
  return Measure(testbed, settings, kQueries, ZipfQueries, report);
}

absl::Status MeasureRanges(Testbed& testbed, const Settings& settings, Report& report) {
  return Measure(testbed, settings, kQueries, settings.wide ? WideRangeQueries : RangeQueries,
                 report);
}

absl::Status MeasureUnanchored(Testbed& testbed, const Settings& settings, Report& report) {
  return Measure(testbed, settings, kQueries, UnanchoredQueries, report);
}

absl::Status MeasureHot(Testbed& testbed, const Settings& settings, Report& report) {
  testbed.table().set_skew(OrderTable::Skew::kHotRow);
  return Measure(testbed, settings, kQueries, HotQueries, report);
}

absl::Status MeasureLists(Testbed& testbed, const Settings& settings, Report& report) {
  const auto make = [&](size_t count) { return ListQueries(count, settings.RowsOr(kRows)); };
  return Measure(testbed, settings, 1000, make, report);
}

// A tenth of the usual rows, since every connection holds a tenth of the table.
absl::Status MeasureFanout(Testbed& testbed, const Settings& settings, Report& report) {
  const size_t connections = settings.ConnectionsOr(1000);
  LG_RETURN_IF_ERROR(testbed.Connect(connections));
  return RunChanges(testbed, FanoutQueries(connections), settings.LoadOn(kRows / 10), report);
}

absl::Status MeasureLeaderboard(Testbed& testbed, const Settings& settings, Report& report) {
  LG_RETURN_IF_ERROR(testbed.Connect(settings.ConnectionsOr(1)));
  return RunChanges(testbed, LeaderboardQueries(settings.QueriesOr(1000)), settings.LoadOn(kRows),
                    report);
}

absl::Status MeasureFailover(Testbed& testbed, const Settings& settings, Report& report) {
  return RunFailover(testbed, OrderQueries(settings.QueriesOr(kQueries)),
                     settings.LoadOn(kRows, /*usual_rate=*/20'000), report);
}

}  // namespace livegrid::cli::bench
