#include "common/query/sql/group_binder.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/base/limits.h"
#include "common/query/sql/call_binder.h"

namespace livegrid::sql {

absl::Status GroupBinder::AddKey(Expr expr, std::string name) {
  LG_ASSIGN_OR_RETURN(Grouped<Expression> key, BindKey(context_, scope_, expr));
  LG_ASSIGN_OR_RETURN(const std::vector<uint32_t> parts, NumberParts(expr));
  const Computed column{expr, static_cast<ColumnIndex>(keys_.size()), key.value.type(),
                        key.is_interval};
  if (keys_.try_emplace(parts.back(), column).second) {
    grouping_.keys.push_back({std::move(name), std::move(key.value)});
  }
  return absl::OkStatus();
}

std::vector<ColumnIndex> GroupBinder::KeyColumns() const {
  std::vector<ColumnIndex> columns;
  for (const SelectPlan::Output& key : grouping_.keys) {
    std::ranges::copy(key.expression.Columns(), std::back_inserter(columns));
  }
  return columns;
}

absl::StatusOr<Expression> GroupBinder::BindOutput(Expr expr) {
  LG_ASSIGN_OR_RETURN(const std::vector<Computed> computed, FindComputed(expr));
  return sql::BindOutput(context_, scope_, expr, computed);
}

absl::StatusOr<SelectPlan::Grouping> GroupBinder::Finish(std::optional<Expr> having) && {
  std::vector<Computed> computed;
  if (having) {
    LG_ASSIGN_OR_RETURN(computed, FindComputed(*having));
  }
  LG_ASSIGN_OR_RETURN(grouping_.having,
                      BindCondition(context_, scope_, having, "HAVING", computed));
  return std::move(grouping_);
}

absl::StatusOr<std::vector<uint32_t>> GroupBinder::NumberParts(Expr expr) {
  const Expressions& expressions = *context_.expressions;
  std::vector<uint32_t> numbers;
  std::vector<uint32_t> operands;
  for (uint32_t i = expr.first; i < expr.end; ++i) {
    const Node& node = expressions.nodes[i];
    std::string part = fmt::format("{} {} {} ", Raw(node.kind), Raw(node.opcode), node.distinct);
    for (uint32_t k = 0; k < node.operands; ++k) {
      part += fmt::format("{} ", operands.back());
      operands.pop_back();
    }
    if (node.kind == NodeKind::kColumn) {
      LG_ASSIGN_OR_RETURN(const ColumnIndex column,
                          scope_.Resolve(context_.source, expressions.names[node.name]));
      part += std::to_string(column);
    } else if (node.kind == NodeKind::kCall || node.kind == NodeKind::kAggregate) {
      part += absl::AsciiStrToLower(expressions.names[node.name].column.text);
    } else if (node.kind == NodeKind::kCast) {
      part += TypeName(node.type);
    } else if (node.kind == NodeKind::kWord) {
      part += absl::AsciiStrToLower(std::string(node.place));
    } else if (node.kind >= NodeKind::kNumber && node.kind <= NodeKind::kParameter) {
      part += node.place;
    }
    const auto next = static_cast<uint32_t>(parts_.size());
    numbers.push_back(parts_.try_emplace(std::move(part), next).first->second);
    operands.push_back(numbers.back());
  }
  return numbers;
}

// From the root down, so that the largest part that is a key is found before its own parts.
absl::StatusOr<std::vector<Computed>> GroupBinder::FindComputed(Expr expr) {
  LG_ASSIGN_OR_RETURN(const std::vector<uint32_t> numbers, NumberParts(expr));
  const std::vector<uint32_t> starts = context_.expressions->Starts(expr);
  std::vector<Computed> computed;
  for (uint32_t end = expr.end; end > expr.first;) {
    const Expr part{starts[end - 1 - expr.first], end};
    const Node& node = context_.expressions->RootOf(part);
    if (const auto key = keys_.find(numbers[end - 1 - expr.first]); key != keys_.end()) {
      // A constant stays one, for the sake of what needs one.
      if (!grouping_.keys[key->second.column].expression.Columns().empty()) {
        computed.emplace_back(key->second).part = part;
      }
      end = part.first;
    } else if (node.kind == NodeKind::kAggregate) {
      LG_ASSIGN_OR_RETURN(computed.emplace_back(), AddAggregate(part));
      end = part.first;
    } else if (node.kind == NodeKind::kColumn) {
      return context_.source.At(
          node.place, InvalidArgument("column \"{}\" must be in GROUP BY or inside an aggregate",
                                      Excerpt(context_.expressions->names[node.name].column.text)));
    } else {
      // An unknown function may be meant as an aggregate, and then its columns are not at fault.
      if (node.kind == NodeKind::kCall) LG_RETURN_IF_ERROR(CheckFunctionExists(context_, node));
      --end;
    }
  }
  std::ranges::reverse(computed);
  return computed;
}

absl::StatusOr<Computed> GroupBinder::AddAggregate(Expr call) {
  LG_ASSIGN_OR_RETURN(Grouped<AggregateCall> bound, BindAggregate(context_, scope_, call));
  auto& [aggregate, is_interval] = bound;
  const DataType type = aggregate.type;
  const auto [entry, is_new] = aggregates_.try_emplace(
      fmt::format("{} {} {} {}", Raw(aggregate.function), aggregate.distinct,
                  fmt::ptr(aggregate.native), aggregate.argument.Fingerprint()),
      static_cast<ColumnIndex>(keys_.size() + aggregates_.size()));
  if (entry->second >= limits::kColumns) {
    return context_.source.At(
        context_.expressions->PlaceOf(call),
        LimitExceeded("the query is over the limit of {} keys and aggregates", limits::kColumns));
  }
  if (is_new) grouping_.aggregates.push_back(std::move(aggregate));
  return Computed{call, entry->second, type, is_interval};
}

}  // namespace livegrid::sql
