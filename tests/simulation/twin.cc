#include "tests/simulation/twin.h"

#include <fmt/format.h>

#include <algorithm>

namespace livegrid::test {
namespace {

// What an operator does with operands that are not NULL.
enum class Outcome : uint8_t { kAlwaysAValue, kMayFault };

Twin Combine(Twin result, const std::vector<Twin>& operands, Outcome outcome) {
  std::string inherited;
  std::string all_present = "1";
  result.is_constant = true;
  for (const Twin& operand : operands) {
    result.is_constant = result.is_constant && operand.is_constant;
    if (operand.faults != "0") inherited += operand.faults + " or ";
    all_present += fmt::format(" and {} is not null", operand.reference);
  }
  result.sql = "(" + result.sql + ")";
  result.reference = "(" + result.reference + ")";
  if (outcome == Outcome::kMayFault || !inherited.empty()) {
    result.faults = fmt::format("({} is null and ({}{}))", result.reference, inherited,
                                outcome == Outcome::kMayFault ? all_present : "0");
  }
  return result;
}

Twin Condition(std::string sql, std::string reference, const std::vector<Twin>& operands) {
  return Combine({kBoolType, std::move(sql), std::move(reference)}, operands,
                 Outcome::kAlwaysAValue);
}

// Whether SQLite compares these as Livegrid does, with no help.
bool AreAlike(const std::vector<Twin>& operands) {
  return std::ranges::all_of(operands, [&](const Twin& operand) {
    return operand.type == operands.front().type && !operand.type.is_decimal();
  });
}

std::string ReadBeside(const Twin& a, const Twin& other) {
  const bool as_double = other.type == kDoubleType && (a.is_literal || a.type.is_decimal());
  return as_double ? "nearest(" + a.reference + ")" : a.reference;
}

bool IsDecimalAndDoubleConstant(const Twin& a, const Twin& b) {
  return a.type.is_decimal() && !a.is_constant && b.type == kDoubleType && b.is_constant;
}

std::string ReferenceComparison(const Twin& a, std::string_view op, const Twin& b) {
  if (IsDecimalAndDoubleConstant(a, b)) {
    return fmt::format("compare_constant({}, {}) {} 0", a.reference, b.reference, op);
  }
  if (IsDecimalAndDoubleConstant(b, a)) {
    return fmt::format("0 {} compare_constant({}, {})", op, b.reference, a.reference);
  }
  if ((a.type.is_decimal() || b.type.is_decimal()) && a.type != kDoubleType &&
      b.type != kDoubleType) {
    return fmt::format("compare({}, {}) {} 0", a.reference, b.reference, op);
  }
  return fmt::format("{} {} {}", ReadBeside(a, b), op, ReadBeside(b, a));
}

std::string_view NotIf(bool negated) { return negated ? "not " : ""; }

}  // namespace

std::string List(const std::vector<Twin>& values, std::string Twin::* text) {
  std::string list;
  for (const Twin& value : values) list += (list.empty() ? "" : ", ") + value.*text;
  return list;
}

Twin ColumnTwin(const ColumnSpec& column) { return {column.type, column.name, column.name}; }

Twin NullTwin(DataType type) {
  return {type.is_numeric() ? kInt64Type : type, "null", "null", "0", true, true};
}

Twin Negate(const Twin& a) {
  const Twin zero{kInt64Type, "0", "0", "0", true};
  Twin negated = Arithmetic(zero, '-', a);
  negated.sql = "(- " + a.sql + ")";
  negated.is_literal = a.is_literal;
  return negated;
}

Twin Arithmetic(const Twin& a, char op, const Twin& b) {
  Twin result{.sql = fmt::format("{} {} {}", a.sql, op, b.sql)};
  if (a.type == kInt64Type && b.type == kInt64Type) {
    result.type = kInt64Type;
    result.reference = fmt::format("whole({} {} {})", a.reference, op, b.reference);
  } else if (a.type == kDoubleType || b.type == kDoubleType || op == '/') {
    result.type = kDoubleType;
    result.reference =
        op == '%' ? fmt::format("fmod({}, {})", a.reference, b.reference)
                  : fmt::format("finite(nearest({}) {} nearest({}))", a.reference, op, b.reference);
  } else {
    const int scale =
        op == '*' ? a.type.scale + b.type.scale : std::max(a.type.scale, b.type.scale);
    result.type = DecimalType(kMaxPrecision, scale);
    result.reference = fmt::format("decimal('{}', {}, {})", op, a.reference, b.reference);
  }
  return Combine(result, {a, b}, Outcome::kMayFault);
}

Twin Comparison(const Twin& a, std::string_view op, const Twin& b) {
  return Condition(fmt::format("{} {} {}", a.sql, op, b.sql), ReferenceComparison(a, op, b),
                   {a, b});
}

Twin Logic(const Twin& a, std::string_view op, const Twin& b) {
  return Condition(fmt::format("{} {} {}", a.sql, op, b.sql),
                   fmt::format("{} {} {}", a.reference, op, b.reference), {a, b});
}

Twin Not(const Twin& a) { return Condition("not " + a.sql, "not " + a.reference, {a}); }

Twin IsNullTest(const Twin& a, bool negated) {
  const std::string test = fmt::format(" is {}null", NotIf(negated));
  return Condition(a.sql + test, a.reference + test, {a});
}

Twin Between(const Twin& a, const Twin& low, const Twin& high, bool negated) {
  const auto written = [&](std::string Twin::* text) {
    return fmt::format("{} {}between {} and {}", a.*text, NotIf(negated), low.*text, high.*text);
  };
  const std::string spelled_out =
      fmt::format("{}({} and {})", NotIf(negated), ReferenceComparison(a, ">=", low),
                  ReferenceComparison(a, "<=", high));
  const std::vector<Twin> operands = {a, low, high};
  return Condition(written(&Twin::sql),
                   AreAlike(operands) ? written(&Twin::reference) : spelled_out, operands);
}

Twin In(const Twin& a, const std::vector<Twin>& items, bool negated) {
  const auto written = [&](std::string Twin::* text) {
    std::string list;
    for (const Twin& item : items) list += (list.empty() ? "" : ", ") + item.*text;
    return fmt::format("{} {}in ({})", a.*text, NotIf(negated), list);
  };
  std::string equalities = "0";
  for (const Twin& item : items) equalities += " or " + ReferenceComparison(a, "=", item);
  const std::string spelled_out = fmt::format("{}({})", NotIf(negated), equalities);
  std::vector<Twin> operands = items;
  if (!items.empty()) operands.push_back(a);
  return Condition(written(&Twin::sql),
                   AreAlike(operands) ? written(&Twin::reference) : spelled_out, operands);
}

Twin Stored(const Twin& a, DataType type) {
  if (!type.is_numeric()) return a;
  std::string reference =
      fmt::format("to_decimal({}, {}, {})", a.reference, type.precision, type.scale);
  if (type == kInt64Type) reference = "to_int(" + a.reference + ")";
  if (type == kDoubleType) reference = "nearest(" + a.reference + ")";
  return Combine({type, a.sql, reference}, {a}, Outcome::kMayFault);
}

}  // namespace livegrid::test
