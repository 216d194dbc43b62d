// Calls of the functions that plugins add.
#pragma once

#include <span>
#include <string_view>

#include "common/base/status.h"
#include "common/query/plan.h"
#include "common/query/sql/program_builder.h"

namespace livegrid::sql {

// Whether a plugin's function may have this name: a query could call it, and no built-in has it.
absl::Status CheckNativeName(std::string_view name);

// The parser knows only the built-in aggregates. This makes a kAggregate of each call of another.
void MarkNativeAggregates(const Context& context);

// These bind `call` to the form that suits its arguments, which they may change. For a kCall, a
// plugin has a function of its name.
absl::StatusOr<Bound> BindNativeCall(ProgramBuilder& program, const Node& call,
                                     std::span<Bound> arguments);
absl::StatusOr<AggregateCall> BindNativeAggregate(ProgramBuilder& program, const Node& call,
                                                  std::span<Bound> arguments);

}  // namespace livegrid::sql
