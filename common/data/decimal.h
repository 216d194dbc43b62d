// Exact decimal arithmetic to 38 digits. An empty optional means that the result needs more.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>

#include "common/data/type.h"

namespace livegrid {

using Int128 = __int128_t;

// unscaled / 10^scale.
struct Decimal {
  Int128 unscaled = 0;
  uint8_t scale = 0;

  // Of the representation: 1.0 and 1.00 differ. CompareDecimals compares numbers.
  bool operator==(const Decimal&) const = default;
};

inline constexpr auto kPowersOfTen = [] {
  std::array<Int128, kMaxPrecision + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

constexpr bool FitsPrecision(Int128 unscaled, int precision) {
  return unscaled > -kPowersOfTen[precision] && unscaled < kPowersOfTen[precision];
}

std::strong_ordering CompareDecimals(Decimal a, Decimal b);

// The sum has the larger scale and the product the sum of the scales. A remainder has the larger
// scale and the sign of `a`; `b` must not be zero.
std::optional<Decimal> AddDecimals(Decimal a, Decimal b);
std::optional<Decimal> MultiplyDecimals(Decimal a, Decimal b);
std::optional<Decimal> DecimalRemainder(Decimal a, Decimal b);

// Rounds half away from zero.
std::optional<Decimal> Rescale(Decimal value, int scale);
// Rounds the shortest decimal form of a finite `value`, half away from zero.
std::optional<Decimal> DecimalFromDouble(double value, int scale);
// The nearest double.
double DecimalToDouble(Decimal value);

}  // namespace livegrid
