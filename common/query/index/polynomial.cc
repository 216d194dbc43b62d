#include "common/query/index/polynomial.h"

#include <algorithm>

namespace livegrid {
namespace {

using Result = std::optional<Polynomial>;

constexpr size_t kMaxProducts = 32;

bool IsNumber(DataType type) { return type.is_numeric() || type == kTimestampType; }

// Whether the cast keeps the value, as nearly as a double can, or else faults.
bool KeepsValue(DataType from, DataType to) {
  return !to.is_decimal() || (from != kDoubleType && from.scale <= to.scale);
}

Factors Merged(Factors a, const Factors& b) {
  a.insert(a.end(), b.begin(), b.end());
  std::ranges::sort(a);
  return a;
}

Result Times(const Polynomial& a, const Polynomial& b) {
  if (a.size() * b.size() > kMaxProducts) return std::nullopt;
  Polynomial sum;
  for (const Product& x : a) {
    for (const Product& y : b) {
      sum.push_back(
          {x.negative != y.negative, Merged(x.of_row, y.of_row), Merged(x.constants, y.constants)});
      if (sum.back().of_row.size() + sum.back().constants.size() > kMaxDegree) return std::nullopt;
    }
  }
  return sum;
}

Polynomial Inverse(Product product) {
  for (Factor& factor : product.of_row) factor.inverse = !factor.inverse;
  for (Factor& factor : product.constants) factor.inverse = !factor.inverse;
  return {product};
}

Result Combine(std::span<const Instruction> code, const Instruction& step, const Polynomial& a,
               const Polynomial& b) {
  const DataType left = code[step.a].type;
  switch (step.opcode) {
    case Opcode::kCast:
      return KeepsValue(left, step.type) ? Result(a) : std::nullopt;
    case Opcode::kNegate:
      return Negated(a);
    case Opcode::kAdd:
    case Opcode::kSubtract:
      if (a.size() + b.size() > kMaxProducts) return std::nullopt;
      return Sum(a, step.opcode == Opcode::kAdd ? b : Negated(b));
    case Opcode::kMultiply:
      if (step.type.scale != left.scale + code[step.b].type.scale) return std::nullopt;
      return Times(a, b);
    case Opcode::kDivide:
      if (step.type != kDoubleType || b.size() != 1) return std::nullopt;
      return Times(a, Inverse(b.front()));
    default:
      return std::nullopt;
  }
}

}  // namespace

Polynomial Negated(Polynomial sum) {
  for (Product& product : sum) product.negative = !product.negative;
  return sum;
}

Polynomial Sum(Polynomial a, const Polynomial& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

std::vector<Result> MultiplyOut(std::span<const Instruction> code) {
  std::vector<Result> sums(code.size());
  std::vector<bool> of_query(code.size());
  for (size_t i = 0; i < code.size(); ++i) {
    const Instruction& step = code[i];
    const Factors itself = {{static_cast<Term>(i)}};
    const Term other = step.arity() == 2 ? step.b : step.a;
    // A call that makes text is limited by the columns before it, so it cannot be taken out alone.
    const bool makes_text = step.opcode != Opcode::kColumn && step.type.is_text();
    of_query[i] = step.opcode == Opcode::kConstant || step.opcode == Opcode::kIn ||
                  step.opcode == Opcode::kMatch || makes_text ||
                  (step.arity() > 0 && (of_query[step.a] || of_query[other]));
    if (!IsNumber(step.type)) continue;
    if (!of_query[i]) {
      sums[i] = Polynomial{{.of_row = itself}};
    } else if (step.opcode == Opcode::kConstant) {
      sums[i] = Polynomial{{.constants = itself}};
    } else if (sums[step.a] && sums[other]) {
      sums[i] = Combine(code, step, *sums[step.a], *sums[other]);
    }
  }
  return sums;
}

}  // namespace livegrid
