#include "common/query/sql/expression_binder.h"

#include <charconv>
#include <span>
#include <utility>
#include <vector>

#include "common/data/value_text.h"
#include "common/query/sql/comparison_binder.h"
#include "common/query/sql/program_builder.h"

namespace livegrid::sql {
namespace {

absl::Status InColumn(const ColumnSpec& column, const absl::Status& error) {
  return WithContext(fmt::format("column \"{}\"", Excerpt(column.name)), error);
}

// The node of an expression that is one literal; otherwise null.
const Node* AsLiteral(const Context& context, Expr expr) {
  const Node& root = context.expressions->nodes[expr.end - 1];
  return root.kind <= NodeKind::kBytes ? &root : nullptr;
}

absl::StatusOr<Value> ConvertLiteral(const Node& literal, DataType type) {
  // Straight from its digits: as a DOUBLE on the way, a long number would lose some unnoticed.
  if (literal.kind == NodeKind::kNumber && type.is_numeric())
    return ParseValue(literal.place, type);
  LG_ASSIGN_OR_RETURN(Value value, ReadLiteral(literal));
  return ConvertValue(std::move(value), type);
}

// A converted value, or the error at `place` that says why `column` cannot hold it.
absl::StatusOr<Value> CheckStored(Source source, Place place, const ColumnSpec& column,
                                  absl::StatusOr<Value> value) {
  if (!value.ok()) return source.At(place, InColumn(column, value.status()));
  if (column.not_null && IsNull(*value)) {
    return source.At(place, InvalidArgument("column \"{}\" cannot be NULL", Excerpt(column.name)));
  }
  return value;
}

// Binds one expression, with a stack of the operands that await their operator.
class ExpressionBinder {
 public:
  ExpressionBinder(const Context& context, const Scope& scope, ConstantFaults faults)
      : context_(context),
        source_(context.source),
        expressions_(*context.expressions),
        scope_(scope),
        program_(context.source, faults) {}

  absl::StatusOr<Bound> Bind(Expr expr, std::span<const Computed> computed = {}) {
    std::vector<Bound> stack;
    for (uint32_t i = expr.first; i < expr.end; ++i) {
      if (!computed.empty() && computed.front().part.first == i) {
        const auto& [part, column, type] = computed.front();
        stack.push_back(program_.Load(column, type, expressions_.PlaceOf(part)));
        i = part.end - 1;
        computed = computed.subspan(1);
        continue;
      }
      const Node& node = expressions_.nodes[i];
      LG_ASSIGN_OR_RETURN(Bound result, BindNode(node, std::span(stack).last(node.operands)));
      result.place = node.place;
      stack.resize(stack.size() - node.operands);
      stack.push_back(std::move(result));
    }
    return std::move(stack.back());
  }

  absl::StatusOr<Bound> BindStored(Expr expr, const ColumnSpec& column) {
    LG_ASSIGN_OR_RETURN(Bound bound, Bind(expr));
    const bool is_literal = bound.constant && bound.constant->is_literal;
    if (!is_literal) {
      if (!AreComparable(bound.type, column.type)) {
        return source_.At(
            bound.place,
            InColumn(column, InvalidArgument("the value is of type {}, not {}",
                                             KindName(bound.type), TypeName(column.type))));
      }
      absl::StatusOr<Bound> cast = program_.Cast(bound, column.type);
      if (!cast.ok()) return InColumn(column, cast.status());
      bound = *std::move(cast);
    }
    if (bound.constant) {
      Value& value = bound.constant->value;
      LG_ASSIGN_OR_RETURN(
          value, CheckStored(source_, bound.place, column, ConvertValue(value, column.type)));
      bound.type = column.type;
    }
    return bound;
  }

  absl::Status RequireBool(Bound& operand, std::string_view user) const {
    if (operand.is_bare_null()) operand.type = kBoolType;
    if (operand.type == kBoolType) return absl::OkStatus();
    return source_.At(operand.place, InvalidArgument("{} needs a condition (a BOOL), not {}", user,
                                                     KindName(operand.type)));
  }

  Expression Finish(const Bound& result) const { return program_.Finish(result); }

 private:
  absl::StatusOr<Bound> BindNode(const Node& node, std::span<Bound> operands) {
    ComparisonBinder comparison(source_, program_, node.place);
    switch (node.kind) {
      case NodeKind::kNull:
      case NodeKind::kTrue:
      case NodeKind::kFalse:
      case NodeKind::kNumber:
      case NodeKind::kString:
      case NodeKind::kBytes:
      case NodeKind::kWord:
        return Literal(ReadLiteral(node), node.place);
      case NodeKind::kParameter:
        return BindParameter(node);
      case NodeKind::kAggregate:
        return source_.At(node.place, InvalidArgument("an aggregate cannot stand here"),
                          "it belongs in the select list, HAVING or ORDER BY, outside any other");
      case NodeKind::kCall:
        if (expressions_.IsNow(node)) return BindNow(node);
        [[fallthrough]];
      default:
        return source_.At(node.place, Unimplemented("this expression is not supported yet"));
      case NodeKind::kTimestamp:
        return Literal(
            ConvertValue(operands[0].constant.value_or(Constant{}).value, kTimestampType),
            node.place);
      case NodeKind::kColumn:
        return BindColumn(node);
      case NodeKind::kSign:
        return BindSign(node, operands[0]);
      case NodeKind::kArithmetic:
        return BindArithmetic(node, operands[0], operands[1]);
      case NodeKind::kComparison:
        return comparison.Compare(node.opcode, std::move(operands[0]), std::move(operands[1]));
      case NodeKind::kBetween:
        return comparison.Between(operands[0], operands[1], operands[2]);
      case NodeKind::kIn:
        return comparison.In(operands[0], operands.subspan(1));
      case NodeKind::kLogic:
        return BindLogic(node, operands[0], operands[1]);
      case NodeKind::kNot:
        LG_RETURN_IF_ERROR(RequireBool(operands[0], "NOT"));
        return program_.Apply(Opcode::kNot, kBoolType, operands[0], node.place);
      case NodeKind::kIsNull:
        return program_.Apply(Opcode::kIsNull, kBoolType, operands[0], node.place);
    }
    Panic("a node has no valid kind");
  }

  absl::StatusOr<Bound> Literal(absl::StatusOr<Value> value, Place place) const {
    if (!value.ok()) return source_.At(place, value.status());
    return Bound::OfLiteral(*std::move(value), place);
  }

  absl::StatusOr<Bound> BindParameter(const Node& node) const {
    const std::span<const Value> given = context_.arguments->parameters;
    size_t number = 0;
    std::from_chars(node.place.begin() + 1, node.place.end(), number);
    if (number == 0 || number > given.size()) {
      return source_.At(node.place, InvalidArgument("there is no parameter {}: {} given",
                                                    Excerpt(node.place), given.size()));
    }
    LG_RETURN_IF_ERROR(context_.Charge(TextBytes(given[number - 1]), node.place));
    return Bound::OfLiteral(given[number - 1], node.place);
  }

  absl::StatusOr<Bound> BindNow(const Node& node) const {
    if (const std::optional<Time>& now = context_.arguments->now) {
      return Bound::OfLiteral(Timestamp{now->time_since_epoch().count()}, node.place);
    }
    return source_.At(node.place,
                      InvalidArgument("now() cannot be used in a live query, whose result changes "
                                      "only when rows do"),
                      "to drop old rows, give the table a TTL");
  }

  absl::StatusOr<Bound> BindColumn(const Node& node) {
    LG_ASSIGN_OR_RETURN(const ColumnIndex column,
                        scope_.Resolve(source_, expressions_.names[node.name]));
    return program_.Load(column, scope_.table->columns[column].type, node.place);
  }

  absl::Status RequireNumber(const Bound& operand) const {
    if (operand.type.is_numeric()) return absl::OkStatus();
    return source_.At(operand.place,
                      InvalidArgument("arithmetic needs a number, not {}", KindName(operand.type)));
  }

  absl::StatusOr<Bound> BindSign(const Node& node, const Bound& operand) {
    LG_RETURN_IF_ERROR(RequireNumber(operand));
    if (node.opcode != Opcode::kNegate) return operand;
    LG_ASSIGN_OR_RETURN(
        Bound negated, program_.Apply(Opcode::kNegate, Widened(operand.type), operand, node.place));
    if (negated.constant && operand.constant) {
      negated.constant->is_literal = operand.constant->is_literal;
    }
    return negated;
  }

  absl::StatusOr<Bound> BindArithmetic(const Node& node, const Bound& a, const Bound& b) {
    LG_RETURN_IF_ERROR(RequireNumber(a));
    LG_RETURN_IF_ERROR(RequireNumber(b));
    const absl::StatusOr<DataType> type = ArithmeticType(node.opcode, a.type, b.type);
    if (!type.ok()) return source_.At(node.place, type.status());
    LG_ASSIGN_OR_RETURN(const Bound left, program_.Cast(a, OperandType(a.type, type->kind)));
    LG_ASSIGN_OR_RETURN(const Bound right, program_.Cast(b, OperandType(b.type, type->kind)));
    return program_.Apply(node.opcode, *type, left, right, node.place);
  }

  absl::StatusOr<Bound> BindLogic(const Node& node, Bound& a, Bound& b) {
    const std::string_view word = node.opcode == Opcode::kAnd ? "AND" : "OR";
    LG_RETURN_IF_ERROR(RequireBool(a, word));
    LG_RETURN_IF_ERROR(RequireBool(b, word));
    return program_.Apply(node.opcode, kBoolType, a, b, node.place);
  }

  const Context& context_;
  Source source_;
  const Expressions& expressions_;
  const Scope& scope_;
  ProgramBuilder program_;
};

}  // namespace

absl::StatusOr<Expression> BindOutput(const Context& context, const Scope& scope, Expr expr,
                                      std::span<const Computed> computed) {
  ExpressionBinder binder(context, scope, ConstantFaults::kLeftToRunTime);
  LG_ASSIGN_OR_RETURN(const Bound output, binder.Bind(expr, computed));
  return binder.Finish(output);
}

absl::StatusOr<Expression> BindCondition(const Context& context, const Scope& scope,
                                         std::optional<Expr> condition, std::string_view clause,
                                         std::span<const Computed> computed) {
  if (!condition) return Expression::OfConstant(true, kBoolType);
  ExpressionBinder binder(context, scope, ConstantFaults::kLeftToRunTime);
  LG_ASSIGN_OR_RETURN(Bound bound, binder.Bind(*condition, computed));
  LG_RETURN_IF_ERROR(binder.RequireBool(bound, clause));
  return binder.Finish(bound);
}

absl::StatusOr<uint64_t> BindCount(const Context& context, Expr expr, std::string_view clause) {
  const Scope no_columns;
  ExpressionBinder binder(context, no_columns, ConstantFaults::kErrors);
  LG_ASSIGN_OR_RETURN(const Bound bound, binder.Bind(expr));
  const Value& given = bound.constant->value;
  const absl::StatusOr<Value> count = ConvertValue(given, kInt64Type);
  if (count.ok() && !IsNull(*count) && std::get<int64_t>(*count) >= 0) {
    return static_cast<uint64_t>(std::get<int64_t>(*count));
  }
  return context.source.At(bound.place, InvalidArgument("{} needs a whole number from 0 up, not {}",
                                                        clause, QuoteValue(given)));
}

absl::StatusOr<Expression> BindAssignment(const Context& context, const Scope& scope, Expr expr,
                                          const ColumnSpec& column) {
  if (AsLiteral(context, expr) != nullptr) {
    LG_ASSIGN_OR_RETURN(Value value, BindInsertedValue(context, expr, column));
    return Expression::OfConstant(std::move(value), column.type);
  }
  ExpressionBinder binder(context, scope, ConstantFaults::kLeftToRunTime);
  LG_ASSIGN_OR_RETURN(const Bound stored, binder.BindStored(expr, column));
  return binder.Finish(stored);
}

absl::StatusOr<Value> BindInsertedValue(const Context& context, Expr expr,
                                        const ColumnSpec& column) {
  if (const Node* literal = AsLiteral(context, expr)) [[likely]] {
    return CheckStored(context.source, literal->place, column,
                       ConvertLiteral(*literal, column.type));
  }
  const Scope no_columns;
  ExpressionBinder binder(context, no_columns, ConstantFaults::kErrors);
  LG_ASSIGN_OR_RETURN(const Bound stored, binder.BindStored(expr, column));
  if (!stored.constant) Panic("an expression without columns or faults was not folded");
  return stored.constant->value;
}

}  // namespace livegrid::sql
