#pragma once

#include <span>

#include "common/base/status.h"
#include "common/query/sql/program_builder.h"

namespace livegrid::sql {

// Binds a kCall to the form in the table of functions that suits its arguments, which it may
// change.
absl::StatusOr<Bound> BindCall(ProgramBuilder& program, const Node& node,
                               std::span<Bound> arguments);

}  // namespace livegrid::sql
