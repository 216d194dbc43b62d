#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "common/base/status.h"
#include "common/query/expression.h"
#include "common/query/sql/scope.h"
#include "common/query/sql/type_rules.h"

namespace livegrid::sql {

// A part of an expression, bound. A constant stays out of the program until an instruction needs
// it, because until then it may still change its type or be folded.
struct Bound {
  DataType type;
  std::optional<Constant> constant;
  Term term = 0;  // Unless it is a constant.
  Place place;
  bool is_interval = false;  // A number of nanoseconds. No plan keeps this.

  static Bound OfLiteral(Value value, Place place);

  bool is_literal() const { return constant && constant->is_literal; }
  bool is_null() const { return constant && IsNull(constant->value); }
  // The word NULL, which takes whatever type fits. Left to itself it is an INT64.
  bool is_bare_null() const { return is_null() && is_literal(); }
  bool is_string_literal() const { return is_literal() && string() != nullptr; }
  // Null unless it is a constant STRING.
  const std::string* string() const {
    return constant ? std::get_if<std::string>(&constant->value) : nullptr;
  }
};

// Writes one expression's program from operands whose types are already right. It folds constants
// and keeps the limits. A constant part with a fault, such as 1 / 0, is left to run time, since it
// may lie in a branch that is never taken.
class ProgramBuilder {
 public:
  explicit ProgramBuilder(const Context& context) : context_(context) {}

  const Context& context() const { return context_; }

  Bound Load(ColumnIndex column, DataType type, Place place);
  absl::StatusOr<Bound> Apply(Opcode opcode, DataType type, const Bound& a, Place place);
  absl::StatusOr<Bound> Apply(Opcode opcode, DataType type, const Bound& a, const Bound& b,
                              Place place);
  absl::StatusOr<Bound> Call(Term function, DataType type, std::span<const Bound> arguments,
                             Place place);
  absl::StatusOr<Bound> Call(const NativeFunction& function, std::span<const Bound> arguments,
                             Place place);
  absl::StatusOr<Bound> Cast(const Bound& a, DataType type);
  // `a` is not a constant.
  absl::StatusOr<Bound> In(const Bound& a, std::shared_ptr<const ValueSet> set, Place place);
  absl::StatusOr<Bound> Match(const Bound& a, std::shared_ptr<const Pattern> pattern, Place place);

  // Gives a bare NULL the type. `user` is the word that needs the condition, for the error.
  absl::Status RequireBool(Bound& operand, std::string_view user) const;

  Expression Finish(const Bound& result) const;
  // The same for the arguments of an aggregate: one expression, or a list.
  absl::StatusOr<Expression> FinishList(std::span<const Bound> results);
  // The value of the last result, which reads no column. A fault is an error at its place.
  absl::StatusOr<Value> Evaluate(const Bound& result) const;

 private:
  // `append(program, terms)` adds the instruction that takes `operands`.
  template <typename Append>
  absl::StatusOr<Bound> Emit(std::span<const Bound> operands, DataType type, Place place,
                             Append append);
  absl::Status ChargeConstants(std::span<const Bound> operands, Place place) const;
  absl::Status CheckLimits(Place place) const;

  const Context& context_;
  Expression program_;
  std::vector<Place> places_;  // Of each term that can have a fault.
  absl::flat_hash_map<ColumnIndex, Term> loaded_;
  size_t folded_ = 0;  // These count as terms, since each has cost a run of the evaluator.
  size_t texts_ = 0;
};

}  // namespace livegrid::sql
