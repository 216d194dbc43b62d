#include "gateway/sql/explain_call.h"

#include <utility>

#include "common/query/sql/lexer.h"

namespace livegrid::gateway {
namespace {

SubscribeCommand SelectColumns(const Schema& table, std::span<const ColumnIndex> columns) {
  std::string list;
  for (const ColumnIndex column : columns) {
    list += (list.empty() ? "" : ", ") + sql::QuoteName(table.columns[column].name);
  }
  return {.query = fmt::format("SELECT {} FROM {}", list.empty() ? "1" : list,
                               sql::QuoteName(table.name))};
}

}  // namespace

ExplainCall::ExplainCall(const Executor& clock, std::unique_ptr<SessionStream> session,
                         ExplainPlan plan, Callback<absl::StatusOr<StatementResult>> done)
    : explanation_(std::move(plan.query), clock),
      reads_(explanation_.plan().condition.Columns()),
      done_(std::move(done)),
      reader_(
          std::move(session), SelectColumns(*explanation_.plan().table, reads_),
          [this](const Deltas& deltas) { return TakeRows(deltas); },
          [this](const absl::Status& status) { std::exchange(done_, nullptr)(Result(status)); }) {}

absl::StatusOr<bool> ExplainCall::TakeRows(const Deltas& deltas) {
  const Schema& table = *explanation_.plan().table;
  std::vector<Column> columns = table.EmptyColumns();
  for (size_t i = 0; i < reads_.size(); ++i) {
    const ResultColumn& read = reader_.columns()[i];
    Column& column = columns[reads_[i]];
    if (read.type != column.type()) {
      return Aborted("table \"{}\" was dropped and made again", Excerpt(table.name));
    }
    for (const uint32_t row : deltas.events().rows) {
      const Deltas::Cell cell = deltas.At(read.field, row);
      column.Append(*cell.column, cell.index);
    }
  }
  explanation_.Measure(ViewsOf(columns), static_cast<uint32_t>(deltas.events().rows.size()));
  return !explanation_.has_enough();
}

absl::StatusOr<StatementResult> ExplainCall::Result(const absl::Status& status) const {
  LG_RETURN_IF_ERROR(status);
  StatementResult result{.columns = {{"step", kStringType}, {"detail", kStringType}}};
  for (auto& [step, detail] : explanation_.Lines(!explanation_.has_enough())) {
    result.rows.push_back({std::move(step), std::move(detail)});
  }
  return result;
}

}  // namespace livegrid::gateway
