#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/query/index/query_index.h"
#include "common/query/plan.h"

namespace livegrid {

// The answer to EXPLAIN. It counts a query's candidates by running rows through an index that holds
// only that query, as if each had just been added.
class Explanation {
 public:
  struct Line {
    std::string step;
    std::string detail;
  };

  explicit Explanation(SelectPlan plan);

  const SelectPlan& plan() const { return plan_; }
  uint64_t rows() const { return rows_; }

  // `columns` are the table's. Only those that the condition reads need their cells.
  void Measure(std::span<const ColumnView> columns, uint32_t count);
  // `whole` says that every row of the table was measured.
  std::vector<Line> Lines(bool whole) const;

 private:
  std::string Candidates(bool whole) const;

  SelectPlan plan_;
  QueryIndex index_;
  uint64_t rows_ = 0;
  uint64_t candidates_ = 0;
  uint64_t matches_ = 0;
};

}  // namespace livegrid
