// The functions that have a syntax of their own. Each takes a node of its kind, and may change the
// operands.
#pragma once

#include <span>

#include "common/base/status.h"
#include "common/query/sql/program_builder.h"

namespace livegrid::sql {

// kCase and kSimpleCase.
absl::StatusOr<Bound> BindCase(ProgramBuilder& program, const Node& node,
                               std::span<Bound> operands);
absl::StatusOr<Bound> BindFilter(ProgramBuilder& program, const Node& node,
                                 std::span<Bound> operands);
absl::StatusOr<Bound> BindConcat(ProgramBuilder& program, const Node& node,
                                 std::span<Bound> operands);
// kLike, kIlike and kRegex.
absl::StatusOr<Bound> BindMatch(ProgramBuilder& program, const Node& node,
                                std::span<Bound> operands);

}  // namespace livegrid::sql
