#include "common/data/decimal.h"

#include <charconv>
#include <utility>

#include "common/data/number_text.h"

namespace livegrid {
namespace {

using Unsigned128 = __uint128_t;

Int128 Magnitude(Int128 value) { return value < 0 ? -value : value; }

// value * 10^digits, if 128 bits hold it.
std::optional<Int128> ShiftLeft(Int128 value, int digits) {
  Int128 shifted = 0;
  if (__builtin_mul_overflow(value, kPowersOfTen[digits], &shifted)) return std::nullopt;
  return shifted;
}

// value / 10^digits, rounded half away from zero.
Int128 ShiftRight(Int128 value, int64_t digits) {
  if (digits > kMaxPrecision) return 0;
  const Int128 divisor = kPowersOfTen[digits];
  const Int128 lost = Magnitude(value % divisor);
  const Int128 away = value < 0 ? -1 : 1;
  return (value / divisor) + (lost >= divisor - lost ? away : 0);
}

std::optional<Decimal> Checked(std::optional<Int128> unscaled, int scale) {
  if (!unscaled || !FitsPrecision(*unscaled, kMaxPrecision)) return std::nullopt;
  return Decimal{*unscaled, static_cast<uint8_t>(scale)};
}

std::optional<Int128> Sum(std::optional<Int128> a, Int128 b) {
  Int128 sum = 0;
  if (!a || __builtin_add_overflow(*a, b, &sum)) return std::nullopt;
  return sum;
}

// value * 10^digits % modulus for a product beyond 128 bits, by sums that stay within them.
Unsigned128 ShiftModulo(Unsigned128 value, int digits, Unsigned128 modulus) {
  const auto add = [&](Unsigned128 a, Unsigned128 b) { return (a + b) % modulus; };
  value %= modulus;
  for (int i = 0; i < digits; ++i) {
    const Unsigned128 twice = add(value, value);
    const Unsigned128 five_times = add(add(twice, twice), value);
    value = add(five_times, five_times);
  }
  return value;
}

}  // namespace

std::strong_ordering CompareDecimals(Decimal a, Decimal b) {
  if (a.scale == b.scale) return a.unscaled <=> b.unscaled;
  // A number that outgrows 128 bits at the other's scale is the larger in magnitude.
  if (a.scale < b.scale) {
    const std::optional<Int128> shifted = ShiftLeft(a.unscaled, b.scale - a.scale);
    return shifted ? *shifted <=> b.unscaled : a.unscaled <=> Int128{0};
  }
  const std::optional<Int128> shifted = ShiftLeft(b.unscaled, a.scale - b.scale);
  return shifted ? a.unscaled <=> *shifted : Int128{0} <=> b.unscaled;
}

std::optional<Decimal> AddDecimals(Decimal a, Decimal b) {
  if (a.scale > b.scale) std::swap(a, b);
  const int digits = b.scale - a.scale;
  if (const std::optional<Int128> shifted = ShiftLeft(a.unscaled, digits)) [[likely]] {
    return Checked(Sum(shifted, b.unscaled), b.scale);
  }
  // The sum may still fit if the signs differ: let the leading digits cancel before the shift.
  const Int128 unit = kPowersOfTen[digits];
  const Int128 leading = a.unscaled + (b.unscaled / unit);
  return Checked(Sum(ShiftLeft(leading, digits), b.unscaled % unit), b.scale);
}

std::optional<Decimal> MultiplyDecimals(Decimal a, Decimal b) {
  const int scale = a.scale + b.scale;
  Int128 product = 0;
  if (scale > kMaxPrecision || __builtin_mul_overflow(a.unscaled, b.unscaled, &product)) {
    return std::nullopt;
  }
  return Checked(product, scale);
}

std::optional<Decimal> DecimalRemainder(Decimal a, Decimal b) {
  if (a.scale >= b.scale) {
    const std::optional<Int128> divisor = ShiftLeft(b.unscaled, a.scale - b.scale);
    return Decimal{divisor ? a.unscaled % *divisor : a.unscaled, a.scale};
  }
  const int digits = b.scale - a.scale;
  if (const std::optional<Int128> shifted = ShiftLeft(a.unscaled, digits)) [[likely]] {
    return Decimal{*shifted % b.unscaled, b.scale};
  }
  const auto size =
      static_cast<Int128>(ShiftModulo(Magnitude(a.unscaled), digits, Magnitude(b.unscaled)));
  return Decimal{a.unscaled < 0 ? -size : size, b.scale};
}

std::optional<Decimal> Rescale(Decimal value, int scale) {
  if (scale > kMaxPrecision) return std::nullopt;
  if (scale >= value.scale) return Checked(ShiftLeft(value.unscaled, scale - value.scale), scale);
  return Checked(ShiftRight(value.unscaled, value.scale - scale), scale);
}

std::optional<Decimal> DecimalFromDouble(double value, int scale) {
  const WrittenNumber number = ShortestDigits(value);
  const int64_t shift = number.exponent + scale;
  if (shift > kMaxPrecision) return std::nullopt;
  if (shift < 0) return Checked(ShiftRight(number.digits, -shift), scale);
  return Checked(ShiftLeft(number.digits, static_cast<int>(shift)), scale);
}

double DecimalToDouble(Decimal value) {
  // When a double holds both numbers exactly, their quotient is rounded once, and so is nearest.
  constexpr int kLargestExactPower = 22;
  if (Magnitude(value.unscaled) <= Int128{1} << 53 && value.scale <= kLargestExactPower) {
    static constexpr auto kDivisors = [] {
      std::array<double, kLargestExactPower + 1> powers{1};
      for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
      return powers;
    }();
    return static_cast<double>(static_cast<int64_t>(value.unscaled)) / kDivisors[value.scale];
  }
  std::array<char, kNumberTextBytes> text;
  double nearest = 0;
  std::from_chars(text.data(), WriteDecimal(value, text.data()), nearest);
  return nearest;
}

}  // namespace livegrid
