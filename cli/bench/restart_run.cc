#include <deque>

#include "cli/bench/scale_runs.h"
#include "cli/bench/table_check.h"

namespace livegrid::cli::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kChangesInBatch = 4096;

// From the start of the process until it has answered a query.
absl::Status TimeStart(Testbed& testbed, std::string figure, Report& report) {
  const Clock::time_point start = Clock::now();
  LG_RETURN_IF_ERROR(testbed.StartServer());
  LG_RETURN_IF_ERROR(testbed.client().Sql("select * from orders where id = 0").error);
  report.Add(std::move(figure), std::chrono::duration<double>(Clock::now() - start).count(), 2);
  return absl::OkStatus();
}

// Writes flat out, and kills the server with the window full. Returns what was not acknowledged.
absl::StatusOr<std::deque<Buffer>> KillUnderLoad(Testbed& testbed, Duration length,
                                                 Report& report) {
  std::deque<Buffer> unanswered;
  int64_t acknowledged = 0;
  absl::Status status;
  for (const auto end = Clock::now() + length; status.ok() && Clock::now() < end;) {
    unanswered.push_back(testbed.table().Move(kChangesInBatch, nullptr));
    status.Update(testbed.client().Send(unanswered.back(), [&](const auto& outcome) {
      status.Update(Applied(outcome));
      unanswered.pop_front();
      acknowledged += kChangesInBatch;
    }));
    status.Update(testbed.CheckNotInterrupted());
  }
  testbed.KillServer();
  LG_RETURN_IF_ERROR(status);
  report.Add("changes_before_kill", acknowledged);
  return unanswered;
}

// A change sets values, so it may be applied twice as long as the order holds.
absl::Status SendAgain(Testbed& testbed, const std::deque<Buffer>& batches) {
  absl::Status status;
  for (const Buffer& batch : batches) {
    status.Update(testbed.client().Send(
        batch, [&](const auto& outcome) { status.Update(Applied(outcome)); }));
  }
  testbed.client().Flush();
  return status;
}

}  // namespace

absl::Status MeasureRestart(Testbed& testbed, const Settings& settings, Report& report) {
  const Load load = settings.LoadOn(10'000'000);
  report.Add("rows", static_cast<int64_t>(load.rows));
  LG_RETURN_IF_ERROR(testbed.GrowTo(load.rows));
  LG_RETURN_IF_ERROR(testbed.StopServer());
  LG_RETURN_IF_ERROR(TimeStart(testbed, "seconds_after_stop", report));

  LG_ASSIGN_OR_RETURN(const auto unanswered, KillUnderLoad(testbed, load.length, report));
  LG_RETURN_IF_ERROR(TimeStart(testbed, "seconds_after_kill", report));
  LG_ASSIGN_OR_RETURN(const ServerUsage usage, testbed.Usage());
  report.Add("server_resident_mib", usage.resident_bytes / limits::kMiB, 1);
  LG_RETURN_IF_ERROR(SendAgain(testbed, unanswered));
  LG_RETURN_IF_ERROR(CheckTable(testbed));
  report.Add("rows_checked", static_cast<int64_t>(load.rows));
  return absl::OkStatus();
}

}  // namespace livegrid::cli::bench
