#include "common/query/sql/program_builder.h"

#include <limits>
#include <utility>

#include "common/base/limits.h"
#include "common/query/evaluator.h"

namespace livegrid::sql {
namespace {

// Columns are loaded unchecked, but each at most once.
static_assert(limits::kExpressionTerms + limits::kColumns + 8 < std::numeric_limits<Term>::max());

Term TermIn(Expression& program, const Bound& bound) {
  return bound.constant ? program.AppendConstant(bound.constant->value, bound.type) : bound.term;
}

Term AppendOperation(Expression& program, Instruction instruction, const Bound& a, const Bound& b) {
  instruction.a = TermIn(program, a);
  if (instruction.arity() == 2) instruction.b = TermIn(program, b);
  return program.Append(instruction);
}

}  // namespace

Bound Bound::OfLiteral(Value value, Place place) {
  const DataType type = IsNull(value) ? kInt64Type : TypeOf(value);
  return {.type = type, .constant = Constant{std::move(value), true}, .place = place};
}

Bound ProgramBuilder::Load(ColumnIndex column, DataType type, Place place) {
  const auto [entry, is_new] = loaded_.try_emplace(column);
  if (is_new) entry->second = program_.Append({Opcode::kColumn, type, column});
  return {.type = type, .term = entry->second, .place = place};
}

absl::StatusOr<Bound> ProgramBuilder::Apply(Opcode opcode, DataType type, const Bound& a,
                                            Place place) {
  return Apply(opcode, type, a, a, place);
}

absl::StatusOr<Bound> ProgramBuilder::Apply(Opcode opcode, DataType type, const Bound& a,
                                            const Bound& b, Place place) {
  Bound result{.type = type, .place = place};
  if (a.constant && b.constant) {
    Expression alone;
    AppendOperation(alone, {opcode, type}, a, b);
    absl::StatusOr<Value> value = EvaluateConstant(alone);
    if (!value.ok() && faults_ == ConstantFaults::kErrors) return source_.At(place, value.status());
    if (value.ok()) result.constant = Constant{*std::move(value)};
    ++folded_;
  }
  if (!result.constant) result.term = AppendOperation(program_, {opcode, type}, a, b);
  LG_RETURN_IF_ERROR(CheckSize(place));
  return result;
}

absl::StatusOr<Bound> ProgramBuilder::Cast(const Bound& a, DataType type) {
  if (a.type == type) return a;
  return Apply(Opcode::kCast, type, a, a.place);
}

absl::StatusOr<Bound> ProgramBuilder::In(const Bound& a, std::shared_ptr<const ValueSet> set,
                                         Place place) {
  const Term term = program_.AppendIn(a.term, std::move(set));
  LG_RETURN_IF_ERROR(CheckSize(place));
  return Bound{.type = kBoolType, .term = term, .place = place};
}

Expression ProgramBuilder::Finish(const Bound& result) const {
  return result.constant ? Expression::OfConstant(result.constant->value, result.type)
                         : program_.Slice(result.term);
}

absl::Status ProgramBuilder::CheckSize(Place place) const {
  if (program_.code.size() + folded_ <= limits::kExpressionTerms) return absl::OkStatus();
  return source_.At(
      place.substr(place.size() - 1),
      LimitExceeded("the expression is over the limit of {} terms", limits::kExpressionTerms),
      "a list of constants after IN is one term");
}

}  // namespace livegrid::sql
