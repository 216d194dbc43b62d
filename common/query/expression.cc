#include "common/query/expression.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "common/data/column_block.h"
#include "common/query/functions/native_functions.h"
#include "common/query/functions/pattern.h"

namespace livegrid {
namespace {

// Appends an instruction of `from` to `to`, where its operands are the terms that `moved` gives.
template <typename Moved>
Term AppendCopy(const Expression& from, Term term, Moved moved, Expression& to) {
  Instruction step = from.code[term];
  if (step.arity() >= 1) step.a = moved(step.a);
  if (step.arity() == 2) step.b = moved(step.b);
  if (step.opcode == Opcode::kConstant) return to.AppendConstant(from.constants[step.a], step.type);
  if (step.opcode == Opcode::kIn) return to.AppendIn(step.a, from.sets[step.b]);
  if (step.opcode == Opcode::kMatch) return to.AppendMatch(step.a, from.patterns[step.b]);
  return to.Append(step);
}

}  // namespace

int Instruction::arity() const {
  switch (opcode) {
    case Opcode::kColumn:
    case Opcode::kConstant:
      return 0;
    case Opcode::kCast:
    case Opcode::kNegate:
    case Opcode::kNot:
    case Opcode::kIsNull:
    case Opcode::kIn:
    case Opcode::kMatch:
    case Opcode::kCall:
    case Opcode::kNative:
      return 1;
    default:
      return 2;
  }
}

Expression Expression::OfColumn(ColumnIndex column, DataType type) {
  Expression expression;
  expression.Append({Opcode::kColumn, type, column});
  return expression;
}

Expression Expression::OfConstant(Value value, DataType type) {
  Expression expression;
  expression.AppendConstant(std::move(value), type);
  return expression;
}

Term Expression::Append(Instruction instruction) {
  code.push_back(instruction);
  return root();
}

Term Expression::AppendConstant(Value value, DataType type) {
  constants.push_back(std::move(value));
  return Append({Opcode::kConstant, type, static_cast<Term>(constants.size() - 1)});
}

Term Expression::AppendIn(Term operand, std::shared_ptr<const ValueSet> set) {
  sets.push_back(std::move(set));
  return Append({Opcode::kIn, kBoolType, operand, static_cast<Term>(sets.size() - 1)});
}

Term Expression::AppendMatch(Term operand, std::shared_ptr<const Pattern> pattern) {
  patterns.push_back(std::move(pattern));
  return Append({Opcode::kMatch, kBoolType, operand, static_cast<Term>(patterns.size() - 1)});
}

Term Expression::AppendCall(Term function, DataType type, std::span<const Term> arguments) {
  return Append({Opcode::kCall, type, AppendArguments(arguments), function});
}

Term Expression::AppendNative(const NativeFunctions& functions, const NativeFunction& function,
                              std::span<const Term> arguments) {
  natives = &functions;
  return Append({Opcode::kNative, function.result, AppendArguments(arguments), function.number});
}

Term Expression::AppendArguments(std::span<const Term> arguments) {
  Term list = arguments.front();
  for (const Term argument : arguments.subspan(1)) {
    list = Append({Opcode::kArguments, kBoolType, list, argument});
  }
  return list;
}

void ListArguments(std::span<const Instruction> code, const Instruction& call,
                   std::vector<Term>& out) {
  out.clear();
  Term list = call.a;
  for (; code[list].opcode == Opcode::kArguments; list = code[list].a) out.push_back(code[list].b);
  out.push_back(list);
  std::ranges::reverse(out);
}

Expression Expression::Slice(Term term) const {
  absl::flat_hash_map<Term, Term> moved = {{term, 0}};
  std::vector<Term> needed = {term};
  for (size_t i = 0; i < needed.size(); ++i) {
    const Instruction& step = code[needed[i]];
    if (step.arity() >= 1 && moved.emplace(step.a, 0).second) needed.push_back(step.a);
    if (step.arity() == 2 && moved.emplace(step.b, 0).second) needed.push_back(step.b);
  }
  std::ranges::sort(needed);

  Expression slice{.natives = natives};
  slice.code.reserve(needed.size());
  for (const Term old : needed) {
    moved[old] = AppendCopy(*this, old, [&](Term operand) { return moved.at(operand); }, slice);
  }
  return slice;
}

Term Expression::AppendAll(const Expression& other) {
  if (other.natives != nullptr) natives = other.natives;
  const auto moved = [first = code.size()](Term term) { return static_cast<Term>(first + term); };
  for (size_t term = 0; term < other.code.size(); ++term) {
    AppendCopy(other, static_cast<Term>(term), moved, *this);
  }
  return root();
}

bool Expression::IsTrue() const {
  const Instruction& result = code.back();
  return result.opcode == Opcode::kConstant && constants[result.a] == Value(true);
}

size_t Expression::bytes() const {
  size_t total = (code.size() * sizeof(Instruction)) + (constants.size() * sizeof(uint64_t));
  for (const Value& constant : constants) {
    if (const auto* text = std::get_if<std::string>(&constant)) total += text->size();
    if (const auto* binary = std::get_if<Bytes>(&constant)) total += binary->bytes.size();
  }
  constexpr size_t kMemberBytes = 32;  // Its cell, its slot in the set and its place in an index.
  for (const auto& set : sets) {
    total += (kMemberBytes * set->values().size) + set->values().heap_size;
  }
  for (const auto& pattern : patterns) total += pattern->bytes();
  return total;
}

Expression Combine(Opcode logic, Expression a, const Expression& b) {
  const Term left = a.root();
  const Term right = a.AppendAll(b);
  a.Append({logic, kBoolType, left, right});
  return a;
}

std::vector<ColumnIndex> Expression::Columns() const {
  std::vector<ColumnIndex> columns;
  for (const Instruction& step : code) {
    if (step.opcode == Opcode::kColumn) columns.push_back(step.a);
  }
  std::ranges::sort(columns);
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  return columns;
}

std::vector<const NativeFunction*> Expression::Natives() const {
  std::vector<const NativeFunction*> called;
  for (const Instruction& step : code) {
    if (step.opcode == Opcode::kNative) called.push_back(&natives->all()[step.b]);
  }
  std::ranges::sort(called);
  called.erase(std::unique(called.begin(), called.end()), called.end());
  return called;
}

std::string Expression::Fingerprint() const {
  static_assert(sizeof(Instruction) == 8, "an instruction has no padding");
  ByteWriter out;
  out.Put(code.size());
  out.PutArray<Instruction>(code);
  for (const Instruction& step : code) {
    if (step.opcode == Opcode::kConstant) {
      Column constant(step.type);
      constant.AppendValue(constants[step.a]);
      WriteColumn(constant.view(), out);
    } else if (step.opcode == Opcode::kIn) {
      out.Put(size_t{sets[step.b]->values().size});
      WriteColumn(sets[step.b]->values(), out);
    } else if (step.opcode == Opcode::kMatch) {
      out.PutString(patterns[step.b]->key());
    } else if (step.opcode == Opcode::kNative) {
      out.PutString(natives->all()[step.b].signature);
    }
  }
  return std::string(out.Finish().view());
}

}  // namespace livegrid
