#include "common/query/sql/operator_binder.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "common/query/functions/function.h"
#include "common/query/functions/pattern.h"
#include "common/query/sql/comparison_binder.h"
#include "common/query/sql/conversion_binder.h"

namespace livegrid::sql {
namespace {

Pattern::Syntax SyntaxOf(NodeKind kind) {
  if (kind == NodeKind::kRegex) return Pattern::Syntax::kRegex;
  return kind == NodeKind::kLike ? Pattern::Syntax::kLike : Pattern::Syntax::kIlike;
}

}  // namespace

absl::StatusOr<Bound> BindCase(ProgramBuilder& program, const Node& node,
                               std::span<Bound> operands) {
  const bool simple = node.kind == NodeKind::kSimpleCase;
  const std::span<Bound> arguments = operands.subspan(simple ? 1 : 0);
  std::vector<Bound*> results;
  for (size_t i = 0; i + 1 < arguments.size(); i += 2) {
    Bound& when = arguments[i];
    if (simple) {
      LG_ASSIGN_OR_RETURN(
          when, ComparisonBinder(program, when.place).Compare(Opcode::kEqual, operands[0], when));
    }
    LG_RETURN_IF_ERROR(program.RequireBool(when, "WHEN"));
    results.push_back(&arguments[i + 1]);
  }
  results.push_back(&arguments.back());
  LG_ASSIGN_OR_RETURN(const DataType type, Unify(program, results, "CASE"));
  LG_ASSIGN_OR_RETURN(Bound chosen,
                      program.Call(FunctionNamed("CASE"), type, arguments, node.place));
  chosen.is_interval = results.back()->is_interval;
  return chosen;
}

// Every aggregate skips a row in which an argument is NULL.
absl::StatusOr<Bound> BindFilter(ProgramBuilder& program, const Node& node,
                                 std::span<Bound> operands) {
  LG_RETURN_IF_ERROR(program.RequireBool(operands[1], "FILTER"));
  std::array branches = {operands[1], operands[0], Bound::OfLiteral(Null(), node.place)};
  return BindCase(program, node, branches);
}

absl::StatusOr<Bound> BindConcat(ProgramBuilder& program, const Node& node,
                                 std::span<Bound> operands) {
  const DataType type =
      std::ranges::count(operands, kBytesType, &Bound::type) != 0 ? kBytesType : kStringType;
  for (Bound& operand : operands) {
    LG_ASSIGN_OR_RETURN(operand, BindCast(program, operand, type, operand.place));
  }
  return program.Call(FunctionNamed("||"), type, operands, node.place);
}

absl::StatusOr<Bound> BindMatch(ProgramBuilder& program, const Node& node,
                                std::span<Bound> operands) {
  const Context& context = program.context();
  const Pattern::Syntax syntax = SyntaxOf(node.kind);
  const std::string_view name = Pattern::NameOf(syntax);
  for (Bound& operand : operands) {
    if (operand.is_bare_null()) operand.type = kStringType;
    if (operand.type == kStringType) continue;
    return context.source.At(
        operand.place, InvalidArgument("{} needs a STRING, not {}", name, KindName(operand.type)));
  }
  if (!std::ranges::all_of(operands.subspan(1), &Bound::string)) {
    return program.Call(FunctionNamed(name), kBoolType, operands, node.place);
  }
  const std::string_view escape = operands.size() > 2 ? *operands[2].string() : std::string_view();
  auto pattern = Pattern::Compile({syntax, *operands[1].string(), escape});
  if (!pattern.ok()) return context.source.At(operands[1].place, pattern.status());
  LG_RETURN_IF_ERROR(context.Charge((*pattern)->bytes(), operands[1].place));
  return program.Match(operands[0], *std::move(pattern), node.place);
}

}  // namespace livegrid::sql
