// What a shape's arithmetic requires of a row and a query, whatever the constants. Like anchors, it
// may forget a requirement but never invents one.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "common/query/index/polynomial.h"

namespace livegrid {

// low <= the sum of each `of_row` times its `weight` <= high.
struct Band {
  static constexpr size_t kMaxTerms = 8;

  struct Weighted {
    Factors of_row;
    Polynomial weight;

    bool operator==(const Weighted&) const = default;
  };

  // The polynomials are of constants alone.
  std::vector<Weighted> terms;  // At least one.
  std::optional<Polynomial> low;
  std::optional<Polynomial> high;
};

// A pair that matches is within all the bands of at least one branch. No branch is empty, and there
// is none if nothing is known.
using Bands = std::vector<std::vector<Band>>;

Bands FindBands(std::span<const Instruction> code);

// Whether every branch has a band with both bounds.
bool AreClosed(const Bands& bands);

}  // namespace livegrid
