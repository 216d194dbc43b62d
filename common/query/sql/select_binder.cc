#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include <utility>

#include "common/base/limits.h"
#include "common/query/sql/expression_binder.h"
#include "common/query/sql/statement_binder.h"

namespace livegrid::sql {
namespace {

using Outputs = std::vector<SelectPlan::Output>;

std::string OutputName(const Select::Item& item, const Expression& value, const Schema& table) {
  if (item.alias) return item.alias->text;
  if (value.is_column()) return table.columns[value.code.back().a].name;
  return Excerpt(item.place);
}

absl::Status AppendOutputs(const Context& context, const Scope& scope, const Select::Item& item,
                           Outputs& outputs) {
  const Schema& table = *scope.table;
  if (const auto* star = std::get_if<Select::Star>(&item.value)) {
    LG_RETURN_IF_ERROR(scope.CheckQualifier(context.source, star->table));
    for (size_t i = kFirstUserColumn; i < table.columns.size(); ++i) {
      const ColumnSpec& column = table.columns[i];
      outputs.push_back(
          {column.name, Expression::OfColumn(static_cast<ColumnIndex>(i), column.type)});
    }
  } else {
    LG_ASSIGN_OR_RETURN(Expression value, BindOutput(context, scope, std::get<Expr>(item.value)));
    std::string name = OutputName(item, value, table);
    outputs.push_back({std::move(name), std::move(value)});
  }
  if (outputs.size() <= limits::kColumns) return absl::OkStatus();
  return context.source.At(
      item.place, LimitExceeded("the result is over the limit of {} columns", limits::kColumns));
}

// The second "price" becomes "price_2", unless the query has that name too.
void NumberRepeatedNames(Outputs& outputs) {
  absl::flat_hash_map<std::string, int> uses;
  for (const SelectPlan::Output& output : outputs) uses[absl::AsciiStrToLower(output.name)] = 0;
  for (SelectPlan::Output& output : outputs) {
    const std::string name = output.name;
    const std::string key = absl::AsciiStrToLower(name);
    if (++uses[key] == 1) continue;
    while (!uses.try_emplace(fmt::format("{}_{}", key, uses[key])).second) ++uses[key];
    output.name = fmt::format("{}_{}", name, uses[key]);
  }
}

}  // namespace

absl::StatusOr<SelectPlan> Bind(const Context& context, const Select& select) {
  LG_ASSIGN_OR_RETURN(const Scope scope, Scope::Of(context, select.from));
  SelectPlan plan{.table = scope.table};
  for (const Select::Item& item : select.items) {
    LG_RETURN_IF_ERROR(AppendOutputs(context, scope, item, plan.outputs));
  }
  NumberRepeatedNames(plan.outputs);
  LG_ASSIGN_OR_RETURN(plan.condition, BindCondition(context, scope, select.where));
  return plan;
}

}  // namespace livegrid::sql
