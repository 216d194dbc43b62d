#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>

#include "common/base/status.h"
#include "common/query/expression.h"
#include "common/query/sql/source.h"
#include "common/query/sql/type_rules.h"

namespace livegrid::sql {

// A part of an expression, bound. A constant stays out of the program until an instruction needs
// it, because until then it may still change its type or be folded.
struct Bound {
  DataType type;
  std::optional<Constant> constant;
  Term term = 0;  // Unless it is a constant.
  Place place;

  static Bound OfLiteral(Value value, Place place);

  bool is_null() const { return constant && IsNull(constant->value); }
  // The word NULL, which takes whatever type fits. Left to itself it is an INT64.
  bool is_bare_null() const { return is_null() && constant->is_literal; }
};

// What a fault in a constant part, such as 1 / 0, comes to.
enum class ConstantFaults : uint8_t { kLeftToRunTime, kErrors };

// Writes one expression's program from operands whose types are already right. It folds constants
// and keeps the limit on terms.
class ProgramBuilder {
 public:
  ProgramBuilder(Source source, ConstantFaults faults) : source_(source), faults_(faults) {}

  Bound Load(ColumnIndex column, DataType type, Place place);
  absl::StatusOr<Bound> Apply(Opcode opcode, DataType type, const Bound& a, Place place);
  absl::StatusOr<Bound> Apply(Opcode opcode, DataType type, const Bound& a, const Bound& b,
                              Place place);
  absl::StatusOr<Bound> Cast(const Bound& a, DataType type);
  // `a` is not a constant.
  absl::StatusOr<Bound> In(const Bound& a, std::shared_ptr<const ValueSet> set, Place place);

  Expression Finish(const Bound& result) const;

 private:
  absl::Status CheckSize(Place place) const;

  Source source_;
  ConstantFaults faults_;
  Expression program_;
  absl::flat_hash_map<ColumnIndex, Term> loaded_;
  size_t folded_ = 0;  // These count as terms, since each has cost a run of the evaluator.
};

}  // namespace livegrid::sql
