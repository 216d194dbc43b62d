// A program's arithmetic multiplied out, so that each product is a part that depends only on the
// row times a part that depends only on the query.
#pragma once

#include <absl/container/inlined_vector.h>

#include <optional>
#include <span>
#include <vector>

#include "common/query/expression.h"

namespace livegrid {

struct Factor {
  Term term = 0;
  bool inverse = false;

  auto operator<=>(const Factor&) const = default;
};
using Factors = absl::InlinedVector<Factor, 4>;  // In order.

struct Product {
  bool negative = false;
  Factors of_row;     // Terms that read no constant.
  Factors constants;  // kConstant terms.

  bool operator==(const Product&) const = default;
};

// A sum. It equals its term but for the rounding of doubles, unless that is NULL.
using Polynomial = std::vector<Product>;

// No product has more factors.
inline constexpr size_t kMaxDegree = 8;

// By term. Nothing for one that is no number, is too long when multiplied out, or mixes the row and
// the constants in any other way.
std::vector<std::optional<Polynomial>> MultiplyOut(std::span<const Instruction> code);

Polynomial Negated(Polynomial sum);
Polynomial Sum(Polynomial a, const Polynomial& b);

}  // namespace livegrid
