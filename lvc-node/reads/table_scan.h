#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <optional>
#include <vector>

#include "common/api/node_api.h"
#include "common/base/counters.h"
#include "common/base/stride.h"
#include "common/base/tuning.h"
#include "common/query/index/query_index.h"
#include "common/query/results/one_shot_result.h"
#include "lvc-node/partition/partition.h"
#include "lvc-node/store/table_reader.h"

namespace livegrid::node {

// One pass over a snapshot of a table for many conditions. The index that matches live changes
// treats each chunk as a batch of adds, so a thousand subscriptions cost little more than one.
class TableScan {
 public:
  // Takes the snapshot. The partitions have the table and no open record. If every condition names
  // its keys, only those rows are read. With `pushed_down` there is one condition, and the pages
  // hold that query's partial results, which start once every row has been read.
  TableScan(SchemaPtr schema, std::vector<ExpressionPtr> conditions, const SelectPlan* pushed_down,
            std::span<Partition* const> partitions, const Tuning& tuning, const Executor& clock);

  // Does one slice of work, and gives a page if that completes one. Only a query that was pushed
  // down can fail.
  absl::StatusOr<std::optional<ScanPage>> Advance(Counters& counters);
  // Of the rows that it has yet to read, and that only scans still need.
  size_t HeldBytes() const;

 private:
  // Indexes a condition or matches some rows. Returns the work done.
  absl::StatusOr<uint64_t> Step(Counters& counters);
  // Adds `found_` to the page, or as much as fits. Returns the first row that it has not dealt
  // with.
  uint32_t TakeFound(const ColumnViews& chunk, uint32_t end);
  void AddCost(const QueryCost& cost);
  void NextChunk();
  bool IsPageDone() const;
  absl::StatusOr<ScanPage> TakePage();

  SchemaPtr schema_;
  std::vector<ExpressionPtr> conditions_;
  Tuning tuning_;
  const Executor& clock_;
  Stride stride_;
  uint64_t steps_ = 0;
  std::vector<PartitionMark> cut_;
  std::deque<TableReader> readers_;     // Of the partitions still to read.
  TableSnapshot named_rows_;            // Instead of those; read from the back.
  std::shared_ptr<const Chunk> chunk_;  // Null once all are read.
  uint32_t row_ = 0;
  QueryIndex index_;
  std::vector<ChangeKind> adds_;
  std::vector<Match> found_;
  std::optional<OneShotResult> reduced_;

  // The page so far.
  std::vector<Column> rows_;
  std::vector<Match> matches_;
  absl::flat_hash_map<QueryId, QueryCost> costs_;
  size_t page_bytes_ = 0;
  uint64_t page_work_ = 0;
};

}  // namespace livegrid::node
