#include <array>

#include "cli/bench/scale_runs.h"
#include "cli/bench/table_check.h"

namespace livegrid::cli::bench {
namespace {

constexpr int64_t kChurnRounds = 4;
constexpr size_t kRowsInBatch = 2048;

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

// Gives every row another key: it is removed, added without a price and a volume, and updated.
absl::Status Rekey(Testbed& testbed, int64_t old_first_id, int64_t new_first_id) {
  LG_ASSIGN_OR_RETURN(const SchemaPtr schema, testbed.client().Describe("orders"));
  WriteBatchBuilder batch;
  const auto group = [&](std::vector<ColumnIndex> columns) {
    return batch.Group(*schema, columns);
  };
  const Operation remove{.kind = OperationKind::kRemove, .group = group({1})};
  const Operation add{.kind = OperationKind::kAdd, .group = group({1, 2, 3, 4, 5, 6})};
  const Operation update{.kind = OperationKind::kUpdate, .group = group({1, 5, 6})};
  const auto append = [&](Operation operation, std::initializer_list<Value> values) {
    auto column = batch.columns(operation.group).begin();
    for (const Value& value : values) (column++)->AppendValue(value);
    batch.Add(operation);
  };

  const std::span rows = testbed.table().rows();
  absl::Status status;
  for (int64_t i = 0; i < std::ssize(rows) && status.ok(); ++i) {
    const std::vector<Value> row = OrderTable::Values(0, rows[i]);
    append(remove, {old_first_id + i});
    append(add, {new_first_id + i, row[1], row[2], row[3], 0.0, int64_t{0}});
    append(update, {new_first_id + i, row[4], row[5]});
    if ((i + 1) % kRowsInBatch != 0 && i + 1 < std::ssize(rows)) continue;
    status.Update(testbed.client().Send(
        batch.Finish(), [&](const auto& outcome) { status.Update(Applied(outcome)); }));
    status.Update(testbed.CheckNotInterrupted());
  }
  testbed.client().Flush();
  return status;
}

// The journal and the feed keep recent records in memory, up to fixed sizes. The first round fills
// those, so growth is counted from its end. The last goes back to the first keys.
absl::Status MeasureChurn(Testbed& testbed, Report& report) {
  const int64_t rows = std::ssize(testbed.table().rows());
  std::array<double, kChurnRounds> resident{};
  for (int64_t round = 0; round < kChurnRounds; ++round) {
    LG_RETURN_IF_ERROR(Rekey(testbed, round * rows, (round + 1) % kChurnRounds * rows));
    LG_ASSIGN_OR_RETURN(const ServerUsage usage, testbed.Usage());
    resident[round] = usage.resident_bytes;
    report.Add(fmt::format("resident_bytes_after_round_{}", round + 1), resident[round], 0);
  }
  report.Add("churn_growth_bytes_per_row", (resident.back() - resident.front()) / rows, 1);
  return absl::OkStatus();
}

}  // namespace

absl::Status MeasureMemory(Testbed& testbed, const Settings& settings, Report& report) {
  const size_t rows = settings.RowsOr(2'000'000);
  const size_t few = rows / 10;
  LG_ASSIGN_OR_RETURN(const double with_few, ResidentBytesWith(testbed, few));
  LG_ASSIGN_OR_RETURN(const double with_all, ResidentBytesWith(testbed, rows));
  report.Add("rows", static_cast<int64_t>(rows));
  report.Add("resident_bytes_at_a_tenth", with_few, 0);
  report.Add("resident_bytes", with_all, 0);
  report.Add("bytes_per_row", (with_all - with_few) / (rows - few), 1);
  LG_RETURN_IF_ERROR(MeasureChurn(testbed, report));
  LG_RETURN_IF_ERROR(CheckTable(testbed));
  report.Add("rows_checked", static_cast<int64_t>(rows));
  return absl::OkStatus();
}

}  // namespace livegrid::cli::bench
