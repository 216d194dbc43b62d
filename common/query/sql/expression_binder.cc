#include "common/query/sql/expression_binder.h"

#include <array>
#include <charconv>
#include <span>
#include <utility>
#include <vector>

#include "common/data/value_text.h"
#include "common/query/functions/function.h"
#include "common/query/sql/aggregates.h"
#include "common/query/sql/arithmetic_binder.h"
#include "common/query/sql/call_binder.h"
#include "common/query/sql/comparison_binder.h"
#include "common/query/sql/conversion_binder.h"
#include "common/query/sql/interval_binder.h"
#include "common/query/sql/native_binder.h"
#include "common/query/sql/operator_binder.h"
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
  if (literal.kind == NodeKind::kNumber && type.is_numeric()) {
    return ParseValue(literal.place, type);
  }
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
  ExpressionBinder(const Context& context, const Scope& scope)
      : context_(context),
        source_(context.source),
        expressions_(*context.expressions),
        scope_(scope),
        program_(context) {}

  absl::StatusOr<Bound> Bind(Expr expr, std::span<const Computed> computed = {}) {
    LG_ASSIGN_OR_RETURN(std::vector<Bound> stack, BindAll(expr, computed));
    return std::move(stack.back());
  }

  // `expr` may be several expressions, end to end.
  absl::StatusOr<std::vector<Bound>> BindAll(Expr expr, std::span<const Computed> computed = {}) {
    std::vector<Bound> stack;
    for (uint32_t i = expr.first; i < expr.end; ++i) {
      if (!computed.empty() && computed.front().part.first == i) {
        const auto& [part, column, type, is_interval] = computed.front();
        stack.push_back(program_.Load(column, type, expressions_.PlaceOf(part)));
        stack.back().is_interval = is_interval;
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
    return stack;
  }

  absl::StatusOr<Bound> BindStored(Expr expr, const ColumnSpec& column) {
    LG_ASSIGN_OR_RETURN(Bound bound, Bind(expr));
    if (!bound.is_literal()) {
      if (!AreComparable(bound.type, column.type)) {
        return source_.At(
            bound.place,
            InColumn(column, InvalidArgument("the value is of type {}, not {}",
                                             KindName(bound.type), TypeName(column.type))));
      }
      LG_ASSIGN_OR_RETURN(bound, program_.Cast(bound, column.type));
    }
    if (bound.constant) {
      Value& value = bound.constant->value;
      LG_ASSIGN_OR_RETURN(
          value, CheckStored(source_, bound.place, column, ConvertValue(value, column.type)));
      bound.type = column.type;
    }
    return bound;
  }

  ProgramBuilder& program() { return program_; }

 private:
  absl::StatusOr<Bound> BindNode(const Node& node, std::span<Bound> operands) {
    ComparisonBinder comparison(program_, node.place);
    switch (node.kind) {
      case NodeKind::kNull:
      case NodeKind::kTrue:
      case NodeKind::kFalse:
      case NodeKind::kNumber:
      case NodeKind::kString:
      case NodeKind::kBytes:
      case NodeKind::kWord:
        return BindLiteral(node);
      case NodeKind::kParameter:
        return BindParameter(node);
      case NodeKind::kAggregate:
        return MisplacedAggregate(source_, node.place);
      case NodeKind::kCall:
        return BindCall(program_, node, operands);
      case NodeKind::kCast:
        return BindCast(program_, operands[0], node.type, node.place);
      case NodeKind::kCase:
      case NodeKind::kSimpleCase:
        return BindCase(program_, node, operands);
      case NodeKind::kFilter:
        return BindFilter(program_, node, operands);
      case NodeKind::kConcat:
        return BindConcat(program_, node, operands);
      case NodeKind::kLike:
      case NodeKind::kIlike:
      case NodeKind::kRegex:
        return BindMatch(program_, node, operands);
      case NodeKind::kInterval:
        return BindInterval(source_, node, operands);
      case NodeKind::kColumn:
        return BindColumn(node);
      case NodeKind::kSign:
        return BindSign(program_, node, operands[0]);
      case NodeKind::kArithmetic:
        return BindArithmetic(program_, node, std::move(operands[0]), std::move(operands[1]));
      case NodeKind::kComparison:
        return comparison.Compare(node.opcode, std::move(operands[0]), std::move(operands[1]));
      case NodeKind::kSame:
        return comparison.Same(operands[0], operands[1]);
      case NodeKind::kBetween:
        return comparison.Between(operands[0], operands[1], operands[2]);
      case NodeKind::kIn:
        return comparison.In(operands[0], operands.subspan(1));
      case NodeKind::kLogic:
        return BindLogic(node, operands[0], operands[1]);
      case NodeKind::kNot:
        LG_RETURN_IF_ERROR(program_.RequireBool(operands[0], "NOT"));
        return program_.Apply(Opcode::kNot, kBoolType, operands[0], node.place);
      case NodeKind::kIsNull:
        return program_.Apply(Opcode::kIsNull, kBoolType, operands[0], node.place);
    }
    Panic("a node has no valid kind");
  }

  absl::StatusOr<Bound> BindLiteral(const Node& node) const {
    absl::StatusOr<Value> value = ReadLiteral(node);
    if (!value.ok()) return source_.At(node.place, value.status());
    return Bound::OfLiteral(*std::move(value), node.place);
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

  absl::StatusOr<Bound> BindColumn(const Node& node) {
    LG_ASSIGN_OR_RETURN(const ColumnIndex column,
                        scope_.Resolve(source_, expressions_.names[node.name]));
    const Scope::Table& table = scope_.TableOf(column);
    if (column == table.partition()) return BindPartition(table, node.place);
    return Load(table, column - table.first, node.place);
  }

  Bound Load(const Scope::Table& table, ColumnIndex column, Place place) {
    return program_.Load(table.first + column, table.schema->columns[column].type, place);
  }

  absl::StatusOr<Bound> BindPartition(const Scope::Table& table, Place place) {
    std::vector arguments = {Bound::OfLiteral(int64_t{context_.catalogue->partitions}, place)};
    for (const ColumnIndex column : table.schema->partition_by) {
      arguments.push_back(Load(table, column, place));
    }
    LG_ASSIGN_OR_RETURN(Bound partition, program_.Call(FunctionNamed(kPartitionColumnName),
                                                       kInt64Type, arguments, place));
    if (!table.optional) return partition;
    // A join finds no row by a NULL key, so one means that there is no row.
    LG_ASSIGN_OR_RETURN(const Bound absent,
                        program_.Apply(Opcode::kIsNull, kBoolType, arguments.back(), place));
    return program_.Call(FunctionNamed("CASE"), kInt64Type,
                         std::array{absent, Bound::OfLiteral(Null(), place), partition}, place);
  }

  absl::StatusOr<Bound> BindLogic(const Node& node, Bound& a, Bound& b) {
    const std::string_view word = node.opcode == Opcode::kAnd ? "AND" : "OR";
    LG_RETURN_IF_ERROR(program_.RequireBool(a, word));
    LG_RETURN_IF_ERROR(program_.RequireBool(b, word));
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
  if (const Node& root = context.expressions->RootOf(expr);
      root.kind == NodeKind::kColumn && computed.empty()) [[likely]] {
    LG_ASSIGN_OR_RETURN(const ColumnIndex column,
                        scope.Resolve(context.source, context.expressions->names[root.name]));
    if (const Scope::Table& table = scope.TableOf(column); column != table.partition()) {
      return Expression::OfColumn(column, table.schema->columns[column - table.first].type);
    }
  }
  ExpressionBinder binder(context, scope);
  LG_ASSIGN_OR_RETURN(const Bound output, binder.Bind(expr, computed));
  return binder.program().Finish(output);
}

absl::StatusOr<Expression> BindCondition(const Context& context, const Scope& scope,
                                         std::optional<Expr> condition, std::string_view clause,
                                         std::span<const Computed> computed) {
  if (!condition) return Expression::OfConstant(true, kBoolType);
  ExpressionBinder binder(context, scope);
  LG_ASSIGN_OR_RETURN(Bound bound, binder.Bind(*condition, computed));
  LG_RETURN_IF_ERROR(binder.program().RequireBool(bound, clause));
  return binder.program().Finish(bound);
}

absl::StatusOr<Grouped<Expression>> BindKey(const Context& context, const Scope& scope, Expr expr) {
  ExpressionBinder binder(context, scope);
  LG_ASSIGN_OR_RETURN(const Bound key, binder.Bind(expr));
  return Grouped<Expression>{binder.program().Finish(key), key.is_interval};
}

absl::StatusOr<Grouped<AggregateCall>> BindAggregate(const Context& context, const Scope& scope,
                                                     Expr call) {
  using enum AggregateCall::Function;
  const Node& node = context.expressions->RootOf(call);
  ExpressionBinder binder(context, scope);
  LG_ASSIGN_OR_RETURN(std::vector<Bound> arguments, binder.BindAll({call.first, call.end - 1}));
  const auto function = FindAggregate(context.expressions->names[node.name].column.text);
  if (!function) {
    LG_ASSIGN_OR_RETURN(AggregateCall native,
                        BindNativeAggregate(binder.program(), node, arguments));
    return Grouped<AggregateCall>{std::move(native)};
  }

  Expression argument = arguments.empty() ? Expression::OfConstant(int64_t{1}, kInt64Type)
                                          : binder.program().Finish(arguments.front());
  const absl::StatusOr<DataType> type = AggregateType(*function, argument.type());
  if (!type.ok()) return context.source.At(node.place, type.status());
  return Grouped<AggregateCall>{{.function = *function,
                                 .distinct = node.distinct && function != kMin && function != kMax,
                                 .argument = std::move(argument),
                                 .type = *type},
                                function != kCount && arguments.front().is_interval};
}

absl::StatusOr<uint64_t> BindCount(const Context& context, Expr expr, std::string_view clause) {
  const Scope no_columns;
  ExpressionBinder binder(context, no_columns);
  LG_ASSIGN_OR_RETURN(const Bound bound, binder.Bind(expr));
  LG_ASSIGN_OR_RETURN(const Value given, binder.program().Evaluate(bound));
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
  ExpressionBinder binder(context, scope);
  LG_ASSIGN_OR_RETURN(const Bound stored, binder.BindStored(expr, column));
  return binder.program().Finish(stored);
}

absl::StatusOr<Value> BindInsertedValue(const Context& context, Expr expr,
                                        const ColumnSpec& column) {
  if (const Node* literal = AsLiteral(context, expr)) [[likely]] {
    return CheckStored(context.source, literal->place, column,
                       ConvertLiteral(*literal, column.type));
  }
  const Scope no_columns;
  ExpressionBinder binder(context, no_columns);
  LG_ASSIGN_OR_RETURN(const Bound stored, binder.BindStored(expr, column));
  absl::StatusOr<Value> value = binder.program().Evaluate(stored);
  if (!value.ok()) return InColumn(column, value.status());
  return CheckStored(context.source, stored.place, column, std::move(value));
}

}  // namespace livegrid::sql
