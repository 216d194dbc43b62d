#pragma once

#include <memory>
#include <vector>

#include "common/api/gateway_api.h"
#include "common/query/explanation.h"
#include "gateway/sql/once_reader.h"

namespace livegrid::gateway {

// An EXPLAIN. To count candidates it reads the columns of the query's condition, from up to
// limits::kExplainedRows rows of the table.
class ExplainCall {
 public:
  // `done` may destroy this object.
  ExplainCall(const Executor& clock, std::unique_ptr<SessionStream> session, ExplainPlan plan,
              Callback<absl::StatusOr<StatementResult>> done);

  Duration cost() const { return explanation_.cost(); }

 private:
  absl::StatusOr<bool> TakeRows(const Deltas& deltas);
  absl::StatusOr<StatementResult> Result(const absl::Status& status) const;

  Explanation explanation_;
  std::vector<ColumnIndex> reads_;
  Callback<absl::StatusOr<StatementResult>> done_;
  OnceReader reader_;
};

}  // namespace livegrid::gateway
