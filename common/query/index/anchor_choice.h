#pragma once

#include <absl/functional/function_ref.h>

#include <string_view>
#include <vector>

#include "common/query/index/anchors.h"

namespace livegrid {

// The part of a branch that is worth filing. It points into the branch.
struct AnchorChoice {
  // `usable` says whether a subject may be part of it.
  static AnchorChoice Of(const Anchors::Branch& branch, absl::FunctionRef<bool(size_t)> usable);

  bool has_filter() const { return interval != nullptr || !substrings.empty(); }
  // Whether all that it has is an interval with an open end, which half of all rows may be in.
  bool is_open() const { return points.empty() && interval != nullptr && !interval->bounded(); }

  std::vector<const Anchors::Points*> points;  // The longest list first.
  // For where the points alone are not enough: an interval, two of them as a box, or substrings.
  const Anchors::Interval* interval = nullptr;
  const Anchors::Interval* across = nullptr;
  size_t text_subject = 0;
  std::vector<std::string_view> substrings;
};

}  // namespace livegrid
