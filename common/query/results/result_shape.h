#pragma once

#include <string>
#include <vector>

#include "common/data/delta_frame.h"
#include "common/query/plan.h"

namespace livegrid {

// What the operators of a query take in and give out.
struct ResultShape {
  explicit ResultShape(const SelectPlan& plan);

  // All that the operators need of a table row. The caller computes these, so that it can do so
  // once for a whole batch and for many queries.
  std::vector<Expression> inputs;
  // A result row has the layout's key and then its columns. A field's id is its place in that row;
  // a selected key column has the key's field, under whatever name.
  ResultLayout layout;
  // Equal for queries that differ at most in their conditions, windows and names.
  std::string family;
  // Equal for queries that have the same rows in the same order, whatever their windows and names,
  // provided that both have a window or neither has.
  std::string fingerprint;
};

}  // namespace livegrid
