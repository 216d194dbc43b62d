#pragma once

#include <optional>
#include <vector>

#include "common/api/node_api.h"
#include "common/base/counters.h"
#include "common/base/tuning.h"
#include "common/query/index/query_index.h"
#include "common/query/results/one_shot_result.h"
#include "lvc-node/partition/partition.h"

namespace livegrid::node {

// One pass over a snapshot of a table for many conditions. The index that matches live changes
// treats each chunk as a batch of adds, so a thousand subscriptions cost little more than one.
class TableScan {
 public:
  // Takes the snapshot. The partitions have the table and no open record. If every condition names
  // its keys, only those rows are read. With `pushed_down` there is one condition, and the pages
  // hold that query's partial results, which start once every row has been read.
  TableScan(SchemaPtr schema, std::vector<ExpressionPtr> conditions, const SelectPlan* pushed_down,
            std::span<Partition* const> partitions, const Tuning& tuning);

  // Does a bounded amount of work. Only a query that was pushed down can fail.
  absl::StatusOr<ScanPage> NextPage(Counters& counters);

 private:
  ScanPage NextRows(Counters& counters);
  absl::StatusOr<ScanPage> NextPartial(Counters& counters);
  // Replaces `found_` with the matches in the next slice of `chunk`, which is the last one.
  QueryIndex::Slice MatchSlice(const ColumnViews& chunk);
  // Moves on to row `slice.end`. Returns the work done.
  uint64_t Advance(QueryIndex::Slice slice, Counters& counters);
  // Adds the matches of one slice to the page, or as many as fit. Returns the work done.
  uint64_t ScanSlice(std::vector<Column>& rows, std::vector<Match>& matches, size_t& bytes,
                     Counters& counters);

  SchemaPtr schema_;
  std::vector<ExpressionPtr> conditions_;
  Tuning tuning_;
  std::vector<PartitionMark> cut_;
  TableSnapshot chunks_;  // Those still to read, from the back.
  uint32_t row_ = 0;      // In the last chunk.
  QueryIndex index_;
  std::vector<ChangeKind> adds_;
  std::vector<Match> found_;
  std::optional<OneShotResult> reduced_;
};

}  // namespace livegrid::node
