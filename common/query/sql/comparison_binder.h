#pragma once

#include <span>
#include <vector>

#include "common/base/status.h"
#include "common/query/sql/program_builder.h"

namespace livegrid::sql {

// Binds the comparisons, BETWEEN and IN that stand at one place. Wherever it changes no answer, a
// constant takes the type of what it is compared with, so that the query index can anchor on it.
class ComparisonBinder {
 public:
  ComparisonBinder(ProgramBuilder& program, Place place)
      : source_(program.context().source), program_(program), place_(place) {}

  absl::StatusOr<Bound> Compare(Opcode opcode, Bound a, Bound b);
  // Like =, but NULL equals NULL and nothing else.
  absl::StatusOr<Bound> Same(const Bound& a, const Bound& b);
  absl::StatusOr<Bound> Between(const Bound& value, const Bound& low, const Bound& high);
  absl::StatusOr<Bound> In(const Bound& value, std::span<const Bound> items);

 private:
  absl::Status Adapt(Bound& operand, const Bound& other) const;
  absl::Status CheckComparable(const Bound& a, const Bound& b) const;
  // Tests the items that a set can hold, and hands back those that need an equality each.
  absl::StatusOr<Bound> InSet(Bound value, std::span<const Bound> items,
                              std::vector<Bound>& left_over);

  Source source_;
  ProgramBuilder& program_;
  Place place_;
};

}  // namespace livegrid::sql
