// What a condition requires of a row, in a form that an index can look up. The analysis may forget
// a requirement but never invents one: every row that matches satisfies at least one branch.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/data/column.h"
#include "common/query/expression.h"

namespace livegrid {

struct Anchors {
  // A column or an expression that the condition compares with constants.
  struct Subject {
    Expression expression;
    std::string fingerprint;
  };
  // The subject is one of these values. A NULL among them stands for IS NULL.
  struct Points {
    size_t subject = 0;
    std::shared_ptr<Column> values;
  };
  // The subject's OrderKey is within these inclusive bounds.
  struct Interval {
    size_t subject = 0;
    uint64_t low = 0;
    uint64_t high = std::numeric_limits<uint64_t>::max();

    bool bounded() const { return low != 0 && high != std::numeric_limits<uint64_t>::max(); }
  };
  // With its case folded, the subject contains this, which is not empty.
  struct Substring {
    size_t subject = 0;
    std::string folded;
  };
  // All of these hold. A subject has at most one list of points and one interval.
  struct Branch {
    std::vector<Points> points;
    std::vector<Interval> intervals;
    std::vector<Substring> substrings;

    bool unconstrained() const { return points.empty() && intervals.empty() && substrings.empty(); }
  };

  std::vector<Subject> subjects;
  std::vector<Branch> branches;  // None if the condition can never hold.
};

Anchors FindAnchors(const Expression& condition);

// The combinations of values that `condition` allows for the key `columns` of `table`, as one
// Column each, possibly with repeats. Nothing if it does not confine them to `max_rows` of them.
std::optional<std::vector<Column>> PinnedValues(const Expression& condition, const Schema& table,
                                                std::span<const ColumnIndex> columns,
                                                size_t max_rows);

}  // namespace livegrid
