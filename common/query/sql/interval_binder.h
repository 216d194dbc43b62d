// An interval is a number of nanoseconds. Other numbers have no unit, so the two do not mix:
// whoever writes ts + 5 hardly means nanoseconds.
#pragma once

#include <span>

#include "common/base/status.h"
#include "common/query/sql/program_builder.h"

namespace livegrid::sql {

// For a kInterval.
absl::StatusOr<Bound> BindInterval(Source source, const Node& node,
                                   std::span<const Bound> operands);

// An interval as a whole INT64. It may also be written as a string literal, NULL or 0.
absl::StatusOr<Bound> AsNanoseconds(ProgramBuilder& program, Bound value);
// If one of `values` is an interval, every number and string literal among them must be one.
// Returns whether they are.
absl::StatusOr<bool> AgreeOnIntervals(Source source, std::span<Bound* const> values);
absl::Status RefuseInterval(Source source, const Bound& value);

}  // namespace livegrid::sql
