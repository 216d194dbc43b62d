#include "common/query/expression_format.h"

#include <algorithm>
#include <charconv>
#include <memory>
#include <utility>
#include <vector>

#include "common/base/utf8.h"
#include "common/data/column_block.h"
#include "common/query/expression_check.h"
#include "common/query/functions/function.h"
#include "common/query/functions/native_functions.h"
#include "common/query/functions/pattern.h"

namespace livegrid {
namespace {

// A pattern travels as its Pattern::Source::Key: "SYNTAX ESCAPE_SIZE " and then the escape and the
// text.
absl::StatusOr<std::shared_ptr<const Pattern>> ReadPattern(std::string_view key) {
  const auto take_number = [&](size_t& number) {
    const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), number);
    key.remove_prefix(end - key.data());
    if (error != std::errc() || !key.starts_with(' ')) return false;
    key.remove_prefix(1);
    return true;
  };
  size_t syntax = 0;
  size_t escape = 0;
  if (!take_number(syntax) || !take_number(escape) || syntax > Raw(Pattern::Syntax::kRegex) ||
      escape > key.size() || !IsUtf8(key.substr(0, escape)) || !IsUtf8(key.substr(escape))) {
    return DataLoss("a pattern is malformed");
  }
  return Pattern::Compile(
      {static_cast<Pattern::Syntax>(syntax), key.substr(escape), key.substr(0, escape)});
}

absl::StatusOr<std::shared_ptr<const ValueSet>> ReadSet(ByteReader& in) {
  const auto size = in.Get<uint32_t>();
  LG_ASSIGN_OR_RETURN(const ColumnView column, ReadColumn(in, size));
  if (column.nulls != nullptr) return DataLoss("a set holds NULL");
  std::vector<Value> values;
  values.reserve(size);
  for (uint32_t row = 0; row < size; ++row) values.push_back(column.Get(row));
  return std::make_shared<const ValueSet>(column.type, values);
}

// A function's number differs from release to release, so a form travels as what tells it apart.
void WriteFunction(const Function& function, ByteWriter& out) {
  out.PutString(function.name);
  out.PutString(function.unit);
  out.PutList(function.parameters, [&](TypeKind kind) { out.Put(kind); });
}

absl::StatusOr<Term> ReadFunction(ByteReader& in) {
  const std::string_view name = in.GetString();
  const std::string_view unit = in.GetString();
  const std::vector<TypeKind> parameters = in.GetList([&] { return in.Get<TypeKind>(); });
  if (!in.ok()) return DataLoss("an expression is cut short");
  const std::span<const Function> table = Functions();
  const auto found = std::ranges::find_if(table, [&](const Function& form) {
    return form.name == name && form.unit == unit && form.parameters == parameters;
  });
  if (found != table.end()) return static_cast<Term>(found - table.begin());
  return Unimplemented("it has no such form of {}(); upgrade it to the gateway's release",
                       Excerpt(name));
}

// Each constant, set and pattern follows its instruction and is numbered here, so none can be
// missing.
absl::Status ReadInstruction(ByteReader& in, Expression& expression) {
  auto step = in.Get<Instruction>();
  if (!in.ok()) return DataLoss("an expression is cut short");
  if (step.opcode == Opcode::kConstant) {
    LG_ASSIGN_OR_RETURN(const ColumnView constant, ReadColumn(in, 1));
    expression.AppendConstant(constant.Get(0), constant.type);
  } else if (step.opcode == Opcode::kIn) {
    LG_ASSIGN_OR_RETURN(auto set, ReadSet(in));
    expression.AppendIn(step.a, std::move(set));
  } else if (step.opcode == Opcode::kMatch) {
    LG_ASSIGN_OR_RETURN(auto pattern, ReadPattern(in.GetString()));
    expression.AppendMatch(step.a, std::move(pattern));
  } else if (step.opcode == Opcode::kCall) {
    LG_ASSIGN_OR_RETURN(step.b, ReadFunction(in));
    expression.Append(step);
  } else if (step.opcode == Opcode::kNative) {
    LG_ASSIGN_OR_RETURN(const NativeFunction* function, ReadNative(in, expression.natives));
    step.b = function->number;
    expression.Append(step);
  } else {
    expression.Append(step);
  }
  if (EndsWellTyped(expression)) return absl::OkStatus();
  return DataLoss("instruction {} of an expression does not fit its operands", expression.root());
}

}  // namespace

void WriteExpression(const Expression& expression, ByteWriter& out) {
  out.Put(static_cast<Term>(expression.code.size()));
  for (const Instruction& step : expression.code) {
    out.Put(step);
    if (step.opcode == Opcode::kConstant) {
      Column constant(step.type);
      constant.AppendValue(expression.constants[step.a]);
      WriteColumn(constant.view(), out);
    } else if (step.opcode == Opcode::kIn) {
      const ColumnView values = expression.sets[step.b]->values();
      out.Put(values.size);
      WriteColumn(values, out);
    } else if (step.opcode == Opcode::kMatch) {
      out.PutString(expression.patterns[step.b]->key());
    } else if (step.opcode == Opcode::kCall) {
      WriteFunction(Functions()[step.b], out);
    } else if (step.opcode == Opcode::kNative) {
      out.PutString(expression.natives->all()[step.b].signature);
    }
  }
}

absl::StatusOr<Expression> ReadExpression(ByteReader& in, const NativeFunctions* functions) {
  LG_ASSIGN_OR_RETURN(Expression expression, ReadArguments(in, functions));
  if (expression.code.back().opcode != Opcode::kArguments) return expression;
  return DataLoss("an expression has no value");
}

absl::StatusOr<Expression> ReadArguments(ByteReader& in, const NativeFunctions* functions) {
  Expression expression{.natives = functions};
  for (auto left = in.Get<Term>(); left > 0; --left) {
    LG_RETURN_IF_ERROR(ReadInstruction(in, expression));
  }
  if (expression.code.empty()) return DataLoss("an expression has no value");
  return expression;
}

absl::StatusOr<const NativeFunction*> ReadNative(ByteReader& in, const NativeFunctions* functions) {
  const std::string_view signature = in.GetString();
  if (signature.find(") -> ") == std::string_view::npos) {
    return DataLoss("a function's signature is malformed");
  }
  return FindSignature(functions, signature);
}

}  // namespace livegrid
