#include "tests/simulation/random_expressions.h"

#include <vector>

// Calls that throw dice are never arguments of one call: their order would be the compiler's
// choice.
namespace livegrid::test {
namespace {

DataType RandomDecimalType(Dice& dice) {
  return dice.Pick({DecimalType(12, 2), DecimalType(12, 2), DecimalType(3, 1), DecimalType(20, 0),
                    DecimalType(38, 0), DecimalType(38, 10), DecimalType(38, 38)});
}

}  // namespace

DataType RandomType(Dice& dice) {
  return dice.Pick({kBoolType, kInt64Type, kInt64Type, kDoubleType, RandomDecimalType(dice),
                    kStringType, kBytesType, kTimestampType});
}

const ColumnSpec& RandomExpressions::AnyColumn() {
  return table_.columns[kFirstUserColumn + form_.Below(table_.columns.size() - kFirstUserColumn)];
}

Twin RandomExpressions::Literal(DataType type) {
  if (type.is_numeric() && form_.OneIn(3)) {
    type = form_.Pick({kInt64Type, kDoubleType, RandomDecimalType(form_)});
  }
  return values_.OneIn(25) ? NullTwin(type) : RandomLiteral(type, options_.spread, values_);
}

// Mostly a literal, as the other side of a comparison is.
Twin RandomExpressions::Operand(DataType type, int depth) {
  return form_.OneIn(4) ? Like(type, depth) : Literal(type);
}

Twin RandomExpressions::Like(DataType type, int depth) {
  if (depth > 0 && form_.OneIn(2)) {
    if (type == kBoolType) return Condition(depth - 1);
    if (type.is_numeric() && options_.arithmetic) return Computation(type, depth - 1);
  }
  std::vector<Twin> columns;
  const bool any_number = type.is_numeric() && form_.OneIn(3);
  for (const ColumnSpec& column : std::span(table_.columns).subspan(kFirstUserColumn)) {
    if (any_number ? column.type.is_numeric() : column.type.kind == type.kind) {
      columns.push_back(ColumnTwin(column));
    }
  }
  return columns.empty() || form_.OneIn(12) ? Literal(type) : form_.Pick(columns);
}

Twin RandomExpressions::Any(int depth) { return Like(AnyColumn().type, depth); }

Twin RandomExpressions::Computation(DataType type, int depth) {
  const Twin a = Like(type, depth);
  if (form_.OneIn(8)) return Negate(a);
  const Twin b = form_.OneIn(2) ? Like(type, depth) : Literal(type);
  char op = form_.Pick({'+', '-', '*', '/', '%'});
  if (op == '*' && a.type.scale + b.type.scale > kMaxPrecision) op = '+';
  return form_.OneIn(4) ? Arithmetic(b, op, a) : Arithmetic(a, op, b);
}

Twin RandomExpressions::Test(int depth) {
  const DataType type = AnyColumn().type;
  const Twin subject = Like(type, depth);
  const bool negated = form_.OneIn(4);
  const int form = form_.Below(10);
  if (form == 0) return type == kBoolType ? subject : IsNullTest(subject, negated);
  if (form <= 2) {
    std::vector<Twin> items(form_.Pick({0, 1, 2, 2, 3, 4, 5, 7, 12}));
    for (Twin& item : items) item = form_.OneIn(4) ? Operand(type, depth) : Literal(type);
    return In(subject, items, negated);
  }
  const Twin other = Operand(type, depth);
  if (form == 3) return Between(subject, other, Operand(type, depth), negated);
  const char* op = form_.Pick({"=", "=", "=", "<>", "<", "<=", ">", ">="});
  return form_.OneIn(5) ? Comparison(other, op, subject) : Comparison(subject, op, other);
}

Twin RandomExpressions::Condition(int depth) {
  const int form = depth == 0 ? 0 : form_.Below(8);
  if (form <= 2) return Test(depth);
  const Twin a = Condition(depth - 1);
  if (form == 3) return form_.OneIn(5) ? IsNullTest(a, false) : Not(a);
  return Logic(a, form <= 5 ? "and" : "or", Condition(depth - 1));
}

Twin RandomExpressions::KeyLookup() {
  std::vector<Twin> tests;
  for (const ColumnIndex index : table_.key) {
    const ColumnSpec& column = table_.columns[index];
    std::vector<Twin> items(form_.Pick({1, 1, 3, 6}));
    for (Twin& item : items) item = Literal(column.type);
    const Twin test = In(ColumnTwin(column), items, false);
    tests.push_back(tests.empty() ? test : Logic(tests.back(), "and", test));
  }
  return tests.back();
}

}  // namespace livegrid::test
