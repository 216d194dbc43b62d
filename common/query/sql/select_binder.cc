#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include <algorithm>
#include <utility>

#include "common/base/limits.h"
#include "common/query/sql/expression_binder.h"
#include "common/query/sql/group_binder.h"
#include "common/query/sql/native_binder.h"
#include "common/query/sql/select_list.h"
#include "common/query/sql/statement_binder.h"

namespace livegrid::sql {
namespace {

using Outputs = std::vector<SelectPlan::Output>;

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

class SelectBinder {
 public:
  SelectBinder(const Context& context, const Scope& scope, const Select& select)
      : context_(context), scope_(scope), select_(select), list_(context, scope) {}

  absl::StatusOr<SelectPlan> Bind() && {
    MarkNativeAggregates(context_);
    plan_.table = scope_.tables().front().schema;
    for (const Select::Item& item : select_.items) LG_RETURN_IF_ERROR(list_.Add(item));
    if (IsGrouped()) LG_RETURN_IF_ERROR(BindKeys());
    for (const auto& [name, value] : list_.items()) {
      LG_ASSIGN_OR_RETURN(Expression expression, BindValue(value));
      plan_.outputs.push_back({name, std::move(expression)});
    }
    if (select_.where) LG_RETURN_IF_ERROR(RefuseAliases(*select_.where));
    LG_ASSIGN_OR_RETURN(plan_.condition, BindCondition(context_, scope_, select_.where));
    LG_RETURN_IF_ERROR(BindOrder());
    NumberRepeatedNames(plan_.outputs);
    // HAVING adds its aggregates last, so that changing it leaves the outputs as they were.
    if (groups_) LG_RETURN_IF_ERROR(FinishGroups());
    LG_RETURN_IF_ERROR(CheckComputedText());
    if (select_.distinct) GroupByOutputs();
    LG_RETURN_IF_ERROR(BindWindow());
    return std::move(plan_);
  }

 private:
  bool IsGrouped() const {
    const auto has_aggregate = [&](Expr expr) {
      return std::ranges::count(
                 std::span(context_.expressions->nodes).subspan(expr.first, expr.size()),
                 NodeKind::kAggregate, &Node::kind) != 0;
    };
    return !select_.group_by.empty() || select_.having ||
           std::ranges::any_of(list_.items(), has_aggregate, &SelectList::Item::value) ||
           std::ranges::any_of(select_.order_by, has_aggregate, &Select::Order::value);
  }

  absl::Status RefuseAliases(Expr condition) const {
    const auto& [nodes, names] = *context_.expressions;
    for (uint32_t i = condition.first; i < condition.end; ++i) {
      if (!list_.FindName({i, i + 1}) || scope_.Find(names[nodes[i].name])) continue;
      return context_.source.At(
          nodes[i].place,
          NotFound("WHERE cannot use the alias \"{}\"", Excerpt(names[nodes[i].name].column.text)),
          "repeat its expression, or for an aggregate use HAVING");
    }
    return absl::OkStatus();
  }

  absl::Status BindKeys() {
    groups_.emplace(context_, scope_);
    std::vector<bool> is_key(list_.items().size());
    for (const Expr term : select_.group_by) {
      LG_ASSIGN_OR_RETURN(const std::optional<size_t> item, list_.FindPosition(term, "GROUP BY"));
      if (item && is_key[*item]) continue;
      if (item) is_key[*item] = true;
      LG_ASSIGN_OR_RETURN(const Expr key,
                          item ? list_.items()[*item].value : list_.ExpandAliases(term));
      LG_RETURN_IF_ERROR(groups_->AddKey(key, list_.NameOf(key)));
    }
    key_columns_ = groups_->KeyColumns();
    return absl::OkStatus();
  }

  absl::StatusOr<Expression> BindValue(Expr expr) {
    return groups_ ? groups_->BindOutput(expr) : BindOutput(context_, scope_, expr);
  }

  absl::Status BindOrder() {
    for (const auto& [value, descending, nulls_first] : select_.order_by) {
      LG_ASSIGN_OR_RETURN(const size_t output, FindOrAddOutput(value));
      const auto column = static_cast<uint16_t>(output);
      if (std::ranges::count(plan_.order, column, &SortKey::column) != 0) continue;
      plan_.order.push_back({column, descending, nulls_first});
    }
    return absl::OkStatus();
  }

  absl::StatusOr<size_t> FindOrAddOutput(Expr term) {
    LG_ASSIGN_OR_RETURN(std::optional<size_t> item, list_.FindPosition(term, "ORDER BY"));
    if (!item) item = list_.FindName(term);
    if (item) return *item;

    LG_ASSIGN_OR_RETURN(const Expr expanded,
                        list_.ExpandAliases(term, groups_ ? &key_columns_ : nullptr));
    LG_ASSIGN_OR_RETURN(Expression value, BindValue(expanded));
    for (size_t i = fingerprints_.size(); i < plan_.outputs.size(); ++i) {
      fingerprints_.push_back(plan_.outputs[i].expression.Fingerprint());
    }
    const auto same = std::ranges::find(fingerprints_, value.Fingerprint());
    if (same != fingerprints_.end()) return same - fingerprints_.begin();

    const Place place = context_.expressions->PlaceOf(term);
    if (select_.distinct) {
      return context_.source.At(
          place, InvalidArgument("with DISTINCT, ORDER BY can use only what is selected"));
    }
    if (plan_.outputs.size() == limits::kColumns) {
      return context_.source.At(
          place, LimitExceeded("the result is over the limit of {} columns", limits::kColumns));
    }
    plan_.outputs.push_back({list_.NameOf(term), std::move(value)});
    ++plan_.unselected;
    return plan_.outputs.size() - 1;
  }

  absl::Status FinishGroups() {
    std::optional<Expr> having;
    if (select_.having) {
      LG_ASSIGN_OR_RETURN(having, list_.ExpandAliases(*select_.having, &key_columns_));
    }
    LG_ASSIGN_OR_RETURN(SelectPlan::Grouping grouping, std::move(*groups_).Finish(having));
    for (size_t i = 0; i < grouping.keys.size(); ++i) {
      const Expression& key = grouping.keys[i].expression;
      const auto equals_key = [&](const Expression& value) {
        return value.is_column() ? value.code.back().a == i
                                 : value.code == key.code && key.Columns().empty() &&
                                       value.Fingerprint() == key.Fingerprint();
      };
      const auto output =
          std::ranges::find_if(plan_.outputs, equals_key, &SelectPlan::Output::expression);
      if (output != plan_.outputs.end()) grouping.keys[i].name = output->name;
    }
    NumberRepeatedNames(grouping.keys);
    plan_.groupings.push_back(std::move(grouping));
    return absl::OkStatus();
  }

  absl::Status CheckComputedText() const {
    const auto makes_text = [](const Expression& value) {
      const Opcode root = value.code.back().opcode;
      return value.type().is_text() && (root == Opcode::kCall || root == Opcode::kNative);
    };
    size_t texts =
        std::ranges::count_if(plan_.outputs, makes_text, &SelectPlan::Output::expression);
    for (const SelectPlan::Grouping& grouping : plan_.groupings) {
      texts += std::ranges::count_if(grouping.keys, makes_text, &SelectPlan::Output::expression);
      for (const AggregateCall& call : grouping.aggregates) {
        texts += std::ranges::count_if(call.Arguments(), makes_text);
      }
    }
    if (texts <= limits::kComputedTexts) return absl::OkStatus();
    return context_.source.At(
        select_.items.back().place,
        LimitExceeded("the result is over the limit of {} columns of computed "
                      "text",
                      limits::kComputedTexts));
  }

  void GroupByOutputs() {
    plan_.groupings.push_back(
        {.keys = plan_.outputs, .having = Expression::OfConstant(true, kBoolType)});
    ColumnIndex column = 0;
    for (auto& [name, value] : plan_.outputs) value = Expression::OfColumn(column++, value.type());
  }

  absl::Status BindWindow() {
    if (select_.limit || select_.offset) plan_.window.emplace();
    if (select_.limit) {
      LG_ASSIGN_OR_RETURN(plan_.window->limit, BindCount(context_, *select_.limit, "LIMIT"));
    }
    if (select_.offset) {
      LG_ASSIGN_OR_RETURN(plan_.window->offset, BindCount(context_, *select_.offset, "OFFSET"));
    }
    return absl::OkStatus();
  }

  const Context& context_;
  const Scope& scope_;
  const Select& select_;
  SelectList list_;
  std::optional<GroupBinder> groups_;
  std::vector<ColumnIndex> key_columns_;
  std::vector<std::string> fingerprints_;  // Of the first outputs.
  SelectPlan plan_;
};

}  // namespace

absl::StatusOr<SelectPlan> Bind(const Context& context, const Select& select) {
  LG_ASSIGN_OR_RETURN(const Scope scope, Scope::Of(context, select.from));
  return Bind(context, scope, select);
}

absl::StatusOr<SelectPlan> Bind(const Context& context, const Scope& scope, const Select& select) {
  return SelectBinder(context, scope, select).Bind();
}

absl::StatusOr<ExplainPlan> Bind(const Context& context, const Explain& explain) {
  LG_ASSIGN_OR_RETURN(SelectPlan query, Bind(context, explain.query));
  return ExplainPlan{std::move(query)};
}

}  // namespace livegrid::sql
