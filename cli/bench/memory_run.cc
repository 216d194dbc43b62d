#include "cli/bench/runs.h"

namespace livegrid::cli::bench {
namespace {

// After a clean restart and a scan that reads every column.
absl::StatusOr<double> ResidentBytesWith(Testbed& testbed, size_t rows) {
  LG_RETURN_IF_ERROR(testbed.GrowTo(rows));
  LG_RETURN_IF_ERROR(testbed.Restart());
  const SqlResponse scan = testbed.client().Sql(
      "select count(*) from orders where symbol <> owner and side <> '' and id + price + volume > "
      "0");
  LG_RETURN_IF_ERROR(scan.error);
  if (scan.results.front().rows != std::vector<std::vector<Value>>{{static_cast<int64_t>(rows)}}) {
    return DataLoss("the table does not have its {} rows after a restart", rows);
  }
  LG_ASSIGN_OR_RETURN(const ServerUsage usage, testbed.Usage());
  return usage.resident_bytes;
}

}  // namespace

absl::Status RunMemory(Testbed& testbed, size_t rows, Report& report) {
  const size_t few = rows / 10;
  LG_ASSIGN_OR_RETURN(const double with_few, ResidentBytesWith(testbed, few));
  LG_ASSIGN_OR_RETURN(const double with_all, ResidentBytesWith(testbed, rows));
  report.Add("rows", static_cast<int64_t>(rows));
  report.Add("resident_bytes_at_a_tenth", with_few, 0);
  report.Add("resident_bytes", with_all, 0);
  report.Add("bytes_per_row", (with_all - with_few) / (rows - few), 1);
  return absl::OkStatus();
}

}  // namespace livegrid::cli::bench
