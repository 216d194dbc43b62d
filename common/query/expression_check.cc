#include "common/query/expression_check.h"

#include <algorithm>
#include <vector>

#include "common/query/functions/function.h"
#include "common/query/functions/native_functions.h"

namespace livegrid {
namespace {

// Times are added and subtracted as integers.
TypeKind ArithmeticKind(DataType type) {
  return type == kTimestampType ? TypeKind::kInt64 : type.kind;
}

bool IsConvertible(DataType from, DataType to) {
  return from == kStringType || to == kStringType ||
         (to == kInt64Type && (from.is_numeric() || from == kBoolType));
}

class TypeCheck {
 public:
  explicit TypeCheck(const Expression& expression)
      : expression_(expression), step_(expression.code.back()) {}

  bool Passes() const {
    if (step_.opcode > Opcode::kArguments || !step_.type.valid()) return false;
    const bool takes_list = step_.opcode == Opcode::kCall || step_.opcode == Opcode::kNative ||
                            step_.opcode == Opcode::kArguments;
    if (step_.arity() >= 1 && !(takes_list ? IsEarlier(step_.a) : IsValue(step_.a))) return false;
    if (step_.arity() == 2 && !IsValue(step_.b)) return false;
    switch (step_.opcode) {
      case Opcode::kColumn:
      case Opcode::kConstant:
      case Opcode::kArguments:
        return true;
      case Opcode::kCast:
        return step_.type.is_numeric() && TypeOf(step_.a).is_numeric();
      case Opcode::kNegate:
        return step_.type.is_numeric() && Has(step_.a, step_.type);
      case Opcode::kAdd:
      case Opcode::kSubtract:
      case Opcode::kMultiply:
      case Opcode::kDivide:
      case Opcode::kRemainder:
        return IsArithmetic();
      case Opcode::kCall:
        return step_.b < Functions().size() && IsCallOf(Functions()[step_.b]);
      case Opcode::kNative:
        return IsCallOf(expression_.natives->all()[step_.b]);
      default:
        return step_.type == kBoolType && IsPredicate();
    }
  }

 private:
  DataType TypeOf(Term term) const { return expression_.code[term].type; }
  bool IsEarlier(Term term) const { return term < expression_.root(); }
  bool IsValue(Term term) const {
    return IsEarlier(term) && expression_.code[term].opcode != Opcode::kArguments;
  }
  // It stands in for any type.
  bool IsNullConstant(Term term) const {
    const Instruction& step = expression_.code[term];
    return step.opcode == Opcode::kConstant && IsNull(expression_.constants[step.a]);
  }
  bool Has(Term term, DataType type) const {
    return SameKindAndScale(TypeOf(term), type) || IsNullConstant(term);
  }
  bool AllHave(std::span<const Term> terms, DataType type) const {
    return std::ranges::all_of(terms, [&](Term term) { return Has(term, type); });
  }

  bool IsArithmetic() const {
    const DataType a = TypeOf(step_.a);
    const DataType b = TypeOf(step_.b);
    const TypeKind kind = ArithmeticKind(step_.type);
    if (ArithmeticKind(a) != kind || ArithmeticKind(b) != kind) return false;
    if (kind != TypeKind::kDecimal) return kind == TypeKind::kInt64 || kind == TypeKind::kDouble;
    const int scale =
        step_.opcode == Opcode::kMultiply ? a.scale + b.scale : std::max(a.scale, b.scale);
    return step_.opcode != Opcode::kDivide && step_.type.scale == scale;
  }

  bool IsComparison() const {
    const DataType a = TypeOf(step_.a);
    const DataType b = TypeOf(step_.b);
    const auto is_binary = [](DataType type) { return type == kInt64Type || type == kDoubleType; };
    return a.kind == b.kind || (is_binary(a) && is_binary(b)) || IsNullConstant(step_.a) ||
           IsNullConstant(step_.b);
  }

  bool IsPredicate() const {
    switch (step_.opcode) {
      case Opcode::kAnd:
      case Opcode::kOr:
        return Has(step_.a, kBoolType) && Has(step_.b, kBoolType);
      case Opcode::kNot:
        return Has(step_.a, kBoolType);
      case Opcode::kIsNull:
        return true;
      case Opcode::kIn:
        return Has(step_.a, expression_.sets[step_.b]->values().type);
      case Opcode::kMatch:
        return Has(step_.a, kStringType);
      default:
        return IsComparison();
    }
  }

  bool IsCallOf(const Function& function) const {
    std::vector<Term> arguments;
    ListArguments(expression_.code, step_, arguments);
    switch (function.typing) {
      case Function::Typing::kDeclared:
        return step_.type.kind == function.result &&
               std::ranges::equal(arguments, function.parameters, [&](Term term, TypeKind kind) {
                 return TypeOf(term).kind == kind || IsNullConstant(term);
               });
      case Function::Typing::kCommon:
        return AllHave(arguments, step_.type);
      case Function::Typing::kPair:
        return arguments.size() == 2 && AllHave(arguments, step_.type);
      case Function::Typing::kOperator:
        break;
    }
    return IsOperator(function.name, arguments);
  }

  bool IsPartition(std::span<const Term> arguments) const {
    const Instruction& first = expression_.code[arguments.front()];
    if (first.opcode != Opcode::kConstant || first.type != kInt64Type) return false;
    const auto* count = std::get_if<int64_t>(&expression_.constants[first.a]);
    const auto is_column = [&](Term term) {
      return expression_.code[term].opcode == Opcode::kColumn;
    };
    return step_.type == kInt64Type && count != nullptr && *count > 0 && arguments.size() > 1 &&
           std::ranges::all_of(arguments.subspan(1), is_column);
  }

  bool IsCallOf(const NativeFunction& function) const {
    return function.scalar != nullptr && step_.type == function.result &&
           AreArgumentsOf(function, expression_, step_.a);
  }

  bool IsOperator(std::string_view name, std::span<const Term> arguments) const {
    if (name == kPartitionColumnName) return IsPartition(arguments);
    if (name == "CAST") {
      return arguments.size() == 1 && IsConvertible(TypeOf(arguments.front()), step_.type);
    }
    if (name == "||") return step_.type.is_text() && AllHave(arguments, step_.type);
    if (name == "CASE") {
      for (size_t i = 0; i + 1 < arguments.size(); i += 2) {
        if (!Has(arguments[i], kBoolType) || !Has(arguments[i + 1], step_.type)) return false;
      }
      return arguments.size() % 2 == 1 && Has(arguments.back(), step_.type);
    }
    // The others match a text with a pattern, and perhaps its escape character.
    return step_.type == kBoolType && arguments.size() >= 2 && AllHave(arguments, kStringType);
  }

  const Expression& expression_;
  const Instruction& step_;
};

}  // namespace

bool EndsWellTyped(const Expression& expression) { return TypeCheck(expression).Passes(); }

bool AreArgumentsOf(const NativeFunction& function, const Expression& expression, Term list) {
  std::vector<Term> arguments;
  ListArguments(expression.code, {.a = list}, arguments);
  return std::ranges::equal(arguments, function.parameters, [&](Term term, DataType parameter) {
    const DataType type = expression.code[term].type;
    return SameKindAndScale(type, parameter) && type.precision <= parameter.precision;
  });
}

absl::Status CheckColumns(const Expression& expression, std::span<const DataType> columns) {
  for (const Instruction& step : expression.code) {
    if (step.opcode != Opcode::kColumn) continue;
    if (step.a >= columns.size() || !SameKindAndScale(columns[step.a], step.type)) {
      return DataLoss("an expression reads column {} as {}, and there is no such column", step.a,
                      TypeName(step.type));
    }
  }
  return absl::OkStatus();
}

std::vector<DataType> ColumnTypes(const Schema& schema) {
  std::vector<DataType> types;
  types.reserve(schema.columns.size());
  for (const ColumnSpec& column : schema.columns) types.push_back(column.type);
  return types;
}

}  // namespace livegrid
