// Arithmetic on numbers, timestamps and intervals.
#pragma once

#include "common/base/status.h"
#include "common/query/sql/program_builder.h"

namespace livegrid::sql {

// For a kSign and a kArithmetic.
absl::StatusOr<Bound> BindSign(ProgramBuilder& program, const Node& node, const Bound& operand);
absl::StatusOr<Bound> BindArithmetic(ProgramBuilder& program, const Node& node, Bound a, Bound b);

}  // namespace livegrid::sql
