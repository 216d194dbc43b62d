#pragma once

#include <cstdint>
#include <span>

#include "common/query/results/rank_tree.h"
#include "common/query/results/row_format.h"
#include "common/query/results/row_pile.h"

namespace livegrid::results {

// Of all the rows that it is offered, keeps the first so many in the order of the format.
class FirstRows {
 public:
  FirstRows(RowFormat format, uint64_t most, MemoryMeter& meter);

  const RowFormat& format() const { return format_; }
  uint64_t size() const { return tree_.size() + deferred_.size(); }

  absl::Status Offer(std::span<const ColumnView> columns, size_t row);
  // Moves a row to `out`, which has the format's types. Nothing is offered afterwards.
  void Take(uint64_t rank, std::span<Column> out);

 private:
  void InsertDeferred();

  RowFormat format_;
  uint64_t most_;
  RowPool pool_;
  RankTree tree_;
  // On their way into the tree, whose leaves are then fetched together. Only while there are fewer
  // than `most_`.
  RowPile deferred_;
  const Row* last_ = nullptr;  // Once there are `most_`.
  CellWriter writer_;
};

}  // namespace livegrid::results
