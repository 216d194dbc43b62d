#include "common/query/explanation.h"

#include <fmt/format.h>

#include <utility>

#include "common/base/limits.h"
#include "common/query/expression_text.h"
#include "common/query/functions/native_functions.h"
#include "common/query/index/anchor_text.h"
#include "common/query/index/anchors.h"
#include "common/query/sql/aggregates.h"

namespace livegrid {
namespace {

using Line = Explanation::Line;
using Names = std::vector<std::string>;

std::string List(std::span<const std::string> items) {
  return Excerpt(fmt::to_string(fmt::join(items, ", ")));
}

std::string Start(const SelectPlan& plan) {
  const Schema& table = *plan.table;
  const auto keys = PinnedValues(plan.condition, table, table.key, limits::kLookupKeys);
  if (!keys) return "scan of " + table.name;
  const size_t count = keys->front().size();
  return fmt::format("lookup of {} key{} in {}", count, count == 1 ? "" : "s", table.name);
}

std::string AggregateText(const AggregateCall& call, const Names& columns) {
  const std::string argument = ExpressionText(call.argument, columns);
  if (call.native != nullptr) return fmt::format("{}({})", call.native->name, argument);
  const bool star = call.function == AggregateCall::Function::kCount && argument == "1";
  return fmt::format("{}({}{})", sql::AggregateName(call.function),
                     call.distinct ? "DISTINCT " : "", star && !call.distinct ? "*" : argument);
}

// Returns the names of the groups' columns.
Names AddGrouping(const SelectPlan::Grouping& grouping, const Names& columns,
                  std::vector<Line>& lines) {
  Names names;
  for (const SelectPlan::Output& key : grouping.keys) {
    names.push_back(ExpressionText(key.expression, columns));
  }
  lines.push_back({"group", names.empty() ? "all rows" : List(names)});
  for (const AggregateCall& call : grouping.aggregates) {
    names.push_back(AggregateText(call, columns));
  }
  if (!grouping.aggregates.empty()) {
    lines.push_back({"aggregate", List(std::span(names).subspan(grouping.keys.size()))});
  }
  if (!grouping.having.IsTrue()) {
    lines.push_back({"having", ExpressionText(grouping.having, names)});
  }
  return names;
}

void AddResult(const SelectPlan& plan, std::vector<Line>& lines) {
  Names outputs;
  for (const SelectPlan::Output& output : plan.outputs) outputs.push_back(output.name);
  Names order;
  for (const auto& [column, descending, nulls_first] : plan.order) {
    order.push_back(outputs[column] + (descending ? " DESC" : "") +
                    (nulls_first ? " NULLS FIRST" : ""));
  }
  if (!order.empty()) lines.push_back({"order", List(order)});
  if (plan.window) {
    const auto [offset, limit] = *plan.window;
    lines.push_back({"window", limit == Window::kNoLimit
                                   ? fmt::format("OFFSET {}", offset)
                                   : fmt::format("LIMIT {} OFFSET {}", limit, offset)});
  }
  lines.push_back({"output", List(std::span(outputs).first(outputs.size() - plan.unselected))});
}

}  // namespace

Explanation::Explanation(SelectPlan plan, const Executor& clock)
    : plan_(std::move(plan)), clock_(clock) {
  index_.Add(plan_.condition);
}

void Explanation::Measure(std::span<const ColumnView> columns, uint32_t count) {
  const std::vector<ChangeKind> kinds(count, ChangeKind::kAdd);
  const Changes changes = Changes::Of(plan_.table->id, kinds, columns);
  std::vector<Match> matches;
  for (uint32_t first = 0; first < count && cost_ <= limits::kExplainTime;) {
    const Duration start = clock_.CpuTime();
    const QueryIndex::Slice slice = index_.MatchFrom(changes, first, matches, stride_.rows());
    const Duration time = clock_.CpuTime() - start;
    stride_.Note(slice.end - first, time);
    cost_ += time;
    rows_ += slice.end - first;
    candidates_ += slice.candidates;
    matches_ += matches.size();
    first = slice.end;
  }
}

std::string Explanation::Candidates(bool whole) const {
  if (rows_ == 0) return "unknown: the table has no rows to count them on";
  return fmt::format("{:.3g}% of changes: {} of {} {} rows{}, of which {} match",
                     100.0 * static_cast<double>(candidates_) / static_cast<double>(rows_),
                     candidates_, whole ? "the table's" : "the first", rows_, whole ? "" : " read",
                     matches_);
}

std::vector<Line> Explanation::Lines(bool whole) const {
  Names columns;
  for (const ColumnSpec& column : plan_.table->columns) columns.push_back(column.name);
  std::vector<Line> lines = {{"start", Start(plan_)}};
  for (std::string& anchor : DescribeAnchors(plan_.condition, columns)) {
    lines.push_back({"anchor", std::move(anchor)});
  }
  lines.push_back({"candidates", Candidates(whole)});
  if (!plan_.condition.IsTrue()) {
    lines.push_back({"verify", ExpressionText(plan_.condition, columns)});
  }
  for (const SelectPlan::Grouping& grouping : plan_.groupings) {
    columns = AddGrouping(grouping, columns, lines);
  }
  AddResult(plan_, lines);
  return lines;
}

}  // namespace livegrid
