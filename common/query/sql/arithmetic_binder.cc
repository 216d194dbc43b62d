#include "common/query/sql/arithmetic_binder.h"

#include <utility>

#include "common/data/value_text.h"
#include "common/query/sql/interval_text.h"

namespace livegrid::sql {
namespace {

absl::Status RequireNumber(Source source, const Bound& operand) {
  if (operand.type.is_numeric()) return absl::OkStatus();
  return source.At(operand.place,
                   InvalidArgument("arithmetic needs a number, not {}", KindName(operand.type)));
}

absl::StatusOr<Bound> ReadInterval(Source source, std::string_view text, Place place) {
  const absl::StatusOr<std::chrono::nanoseconds> interval = ParseInterval(text);
  if (!interval.ok()) return source.At(place, interval.status());
  return Bound{.type = kInt64Type, .constant = Constant{interval->count()}, .place = place};
}

// A string literal beside a TIMESTAMP is one too if it can be, and otherwise an interval.
absl::StatusOr<Bound> ReadBesideTime(Source source, Bound operand) {
  if (!operand.is_literal() || operand.string() == nullptr) return operand;
  absl::StatusOr<Value> time = ParseValue(*operand.string(), kTimestampType);
  if (time.ok()) return Bound::OfLiteral(*std::move(time), operand.place);
  return ReadInterval(source, *operand.string(), operand.place);
}

absl::StatusOr<Bound> BindTimes(ProgramBuilder& program, const Node& node, Bound a, Bound b) {
  const Source source = program.context().source;
  LG_ASSIGN_OR_RETURN(a, ReadBesideTime(source, std::move(a)));
  LG_ASSIGN_OR_RETURN(b, ReadBesideTime(source, std::move(b)));
  if (node.opcode == Opcode::kAdd && a.type != kTimestampType) std::swap(a, b);
  if (a.is_bare_null()) a.type = kTimestampType;
  if (a.type != kTimestampType) {
    return source.At(node.place,
                     InvalidArgument("cannot subtract a TIMESTAMP from {}", KindName(a.type)));
  }
  if (node.opcode == Opcode::kSubtract && b.type == kTimestampType) {
    return program.Apply(node.opcode, kInt64Type, a, b, node.place);
  }
  // Whoever writes ts + 5 hardly means nanoseconds.
  if (b.type != kInt64Type || (b.is_literal() && !b.is_null())) {
    return source.At(b.place,
                     InvalidArgument("a TIMESTAMP is moved by an interval, not by {}",
                                     b.type == kInt64Type ? "a bare number" : KindName(b.type)),
                     "write it as INTERVAL '5 minutes'");
  }
  return program.Apply(node.opcode, kTimestampType, a, b, node.place);
}

}  // namespace

absl::StatusOr<Bound> BindSign(ProgramBuilder& program, const Node& node, const Bound& operand) {
  LG_RETURN_IF_ERROR(RequireNumber(program.context().source, operand));
  if (node.opcode != Opcode::kNegate) return operand;
  LG_ASSIGN_OR_RETURN(Bound negated,
                      program.Apply(Opcode::kNegate, Widened(operand.type), operand, node.place));
  if (negated.constant) negated.constant->is_literal = operand.is_literal();
  return negated;
}

absl::StatusOr<Bound> BindArithmetic(ProgramBuilder& program, const Node& node, Bound a, Bound b) {
  const Source source = program.context().source;
  const bool additive = node.opcode == Opcode::kAdd || node.opcode == Opcode::kSubtract;
  if (additive && (a.type == kTimestampType || b.type == kTimestampType)) {
    return BindTimes(program, node, std::move(a), std::move(b));
  }
  LG_RETURN_IF_ERROR(RequireNumber(source, a));
  LG_RETURN_IF_ERROR(RequireNumber(source, b));
  const absl::StatusOr<DataType> type = ArithmeticType(node.opcode, a.type, b.type);
  if (!type.ok()) return source.At(node.place, type.status());
  LG_ASSIGN_OR_RETURN(a, program.Cast(a, OperandType(a.type, type->kind)));
  LG_ASSIGN_OR_RETURN(b, program.Cast(b, OperandType(b.type, type->kind)));
  return program.Apply(node.opcode, *type, a, b, node.place);
}

absl::StatusOr<Bound> BindInterval(Source source, const Node& node,
                                   std::span<const Bound> operands) {
  std::string text;
  for (const Bound& operand : operands) {
    if (!text.empty()) text += ' ';
    AppendValueText(operand.constant->value, text);
  }
  return ReadInterval(source, text, node.place);
}

}  // namespace livegrid::sql
