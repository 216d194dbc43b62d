// Arithmetic on numbers and times. An interval is an INT64 of nanoseconds.
#pragma once

#include <span>

#include "common/base/status.h"
#include "common/query/sql/program_builder.h"

namespace livegrid::sql {

// For a kSign, a kArithmetic and a kInterval.
absl::StatusOr<Bound> BindSign(ProgramBuilder& program, const Node& node, const Bound& operand);
absl::StatusOr<Bound> BindArithmetic(ProgramBuilder& program, const Node& node, Bound a, Bound b);
absl::StatusOr<Bound> BindInterval(Source source, const Node& node,
                                   std::span<const Bound> operands);

}  // namespace livegrid::sql
