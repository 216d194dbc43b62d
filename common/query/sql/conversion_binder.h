// From one type to another: when asked to, and where values must go together.
#pragma once

#include <span>
#include <string_view>

#include "common/base/status.h"
#include "common/query/sql/program_builder.h"

namespace livegrid::sql {

// CAST.
absl::StatusOr<Bound> BindCast(ProgramBuilder& program, const Bound& value, DataType type,
                               Place place);

// Whether `value` may stand where `kind` is needed, without a CAST.
bool Fits(const Bound& value, TypeKind kind);
// `value` fits the kind of `type`. The result has that kind and scale.
absl::StatusOr<Bound> Coerce(ProgramBuilder& program, Bound value, DataType type);

// Gives `values` one kind and scale, and returns that type. Either all are then intervals or none
// is. `user` names them in an error.
absl::StatusOr<DataType> Unify(ProgramBuilder& program, std::span<Bound* const> values,
                               std::string_view user);

}  // namespace livegrid::sql
