#include "common/query/sql/arithmetic_binder.h"

#include <array>
#include <utility>

#include "common/data/value_text.h"
#include "common/query/sql/interval_binder.h"

namespace livegrid::sql {
namespace {

absl::Status RequireNumber(Source source, const Bound& operand) {
  if (operand.type.is_numeric()) return absl::OkStatus();
  return source.At(operand.place,
                   InvalidArgument("arithmetic needs a number, not {}", KindName(operand.type)));
}

// A string literal beside a TIMESTAMP is one too if it can be, and otherwise an interval.
Bound ReadBesideTime(Bound operand) {
  if (!operand.is_string_literal()) return operand;
  absl::StatusOr<Value> time = ParseValue(*operand.string(), kTimestampType);
  return time.ok() ? Bound::OfLiteral(*std::move(time), operand.place) : operand;
}

absl::StatusOr<Bound> BindTimes(ProgramBuilder& program, const Node& node, Bound a, Bound b) {
  if (node.opcode == Opcode::kAdd && a.type != kTimestampType) std::swap(a, b);
  if (a.is_bare_null()) a.type = kTimestampType;
  if (a.type != kTimestampType) {
    return program.context().source.At(
        node.place, InvalidArgument("cannot subtract a TIMESTAMP from {}", KindName(a.type)));
  }
  if (node.opcode == Opcode::kSubtract && b.type == kTimestampType) {
    LG_ASSIGN_OR_RETURN(Bound between, program.Apply(node.opcode, kInt64Type, a, b, node.place));
    between.is_interval = true;
    return between;
  }
  LG_ASSIGN_OR_RETURN(b, AsNanoseconds(program, std::move(b)));
  return program.Apply(node.opcode, kTimestampType, a, b, node.place);
}

absl::StatusOr<bool> GivesInterval(Source source, Opcode opcode, Bound& a, Bound& b) {
  if (opcode == Opcode::kMultiply) {
    if (a.is_interval) LG_RETURN_IF_ERROR(RefuseInterval(source, b));
    return a.is_interval || b.is_interval;
  }
  if (opcode == Opcode::kDivide) {
    if (a.type.is_numeric() && !a.is_interval && b.is_interval) {
      return source.At(a.place, InvalidArgument("cannot divide a plain number by an interval"),
                       "write n * INTERVAL '1ns' / x if it is a stored interval, or "
                       "n / (x / INTERVAL '1s') for a rate per second");
    }
    return a.is_interval && !b.is_interval;
  }
  return AgreeOnIntervals(source, std::array{&a, &b});
}

}  // namespace

absl::StatusOr<Bound> BindSign(ProgramBuilder& program, const Node& node, const Bound& operand) {
  LG_RETURN_IF_ERROR(RequireNumber(program.context().source, operand));
  if (node.opcode != Opcode::kNegate) return operand;
  LG_ASSIGN_OR_RETURN(Bound negated,
                      program.Apply(Opcode::kNegate, Widened(operand.type), operand, node.place));
  if (negated.constant) negated.constant->is_literal = operand.is_literal();
  negated.is_interval = operand.is_interval;
  return negated;
}

absl::StatusOr<Bound> BindArithmetic(ProgramBuilder& program, const Node& node, Bound a, Bound b) {
  const Source source = program.context().source;
  const bool additive = node.opcode == Opcode::kAdd || node.opcode == Opcode::kSubtract;
  if (additive && (a.type == kTimestampType || b.type == kTimestampType)) {
    return BindTimes(program, node, ReadBesideTime(std::move(a)), ReadBesideTime(std::move(b)));
  }
  LG_ASSIGN_OR_RETURN(const bool gives_interval, GivesInterval(source, node.opcode, a, b));
  LG_RETURN_IF_ERROR(RequireNumber(source, a));
  LG_RETURN_IF_ERROR(RequireNumber(source, b));
  const bool is_ratio = node.opcode == Opcode::kDivide && b.is_interval;
  const absl::StatusOr<DataType> type =
      is_ratio ? kDoubleType : ArithmeticType(node.opcode, a.type, b.type);
  if (!type.ok()) return source.At(node.place, type.status());
  LG_ASSIGN_OR_RETURN(a, program.Cast(a, OperandType(a.type, type->kind)));
  LG_ASSIGN_OR_RETURN(b, program.Cast(b, OperandType(b.type, type->kind)));
  LG_ASSIGN_OR_RETURN(Bound result, program.Apply(node.opcode, *type, a, b, node.place));
  result.is_interval = gives_interval;
  return result;
}

}  // namespace livegrid::sql
