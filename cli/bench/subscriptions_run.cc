#include <algorithm>

#include "cli/bench/audience.h"
#include "cli/bench/scale_runs.h"
#include "common/base/limits.h"

namespace livegrid::cli::bench {
namespace {

// With more copies than this, their upkeep in the client would be what is timed.
constexpr size_t kMostCopies = 1000;

}  // namespace

absl::Status MeasureSubscriptions(Testbed& testbed, const Settings& settings, Report& report) {
  const std::vector<Query> queries = OrderQueries(settings.QueriesOr(100'000));
  if (queries.empty()) return InvalidArgument("--queries must be at least 1");
  LG_RETURN_IF_ERROR(testbed.GrowTo(settings.RowsOr(100'000)));
  // Otherwise subscriptions would move into memory that the writes have left free.
  LG_RETURN_IF_ERROR(testbed.Restart());
  LG_ASSIGN_OR_RETURN(const ServerUsage before, testbed.Usage());

  Audience audience(testbed, testbed.client());
  std::vector<std::pair<const Query*, const client::LiveCopy*>> copies;
  const size_t spacing = (queries.size() + kMostCopies - 1) / kMostCopies;
  const Time start = testbed.client().executor().Now();
  for (size_t i = 0; i < queries.size(); ++i) {
    if (i % spacing == 0) {
      copies.emplace_back(&queries[i], &audience.Copy(queries[i].Text()));
    } else {
      audience.Count(queries[i].Text());
    }
  }
  LG_RETURN_IF_ERROR(audience.CatchUp());
  const std::chrono::duration<double> took = testbed.client().executor().Now() - start;
  LG_ASSIGN_OR_RETURN(const ServerUsage after, testbed.Usage());

  const auto count = static_cast<double>(queries.size());
  report.Add("rows", static_cast<int64_t>(testbed.table().rows().size()));
  report.Add("queries", count, 0);
  report.Add("seconds", took.count(), 2);
  report.Add("events", static_cast<int64_t>(audience.events()));
  report.Add("subscriptions_per_second", count / took.count(), 0);
  report.Add("server_cpu_ns_per_subscription",
             (after.cpu_seconds - before.cpu_seconds) * 1e9 / count, 0);
  report.Add("server_resident_mib", after.resident_bytes / limits::kMiB, 1);
  report.Add("bytes_per_subscription", (after.resident_bytes - before.resident_bytes) / count, 0);
  const Answers answers(testbed.table());
  for (const auto& [query, copy] : copies) LG_RETURN_IF_ERROR(answers.Check(*query, *copy));
  report.Add("copies_checked", static_cast<int64_t>(copies.size()));
  return absl::OkStatus();
}

}  // namespace livegrid::cli::bench
