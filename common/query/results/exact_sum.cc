#include "common/query/results/exact_sum.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

namespace livegrid::results {
namespace {

using Unsigned128 = __uint128_t;
using Words = std::span<uint64_t>;  // A number, lowest word first.

constexpr int kMinExponent = -1074;  // The smallest double is 2^-1074.
constexpr int kMaxExponent = 1087;   // No sum reaches 2^1087.
constexpr int kDoubleBits = 53;
constexpr int kNarrowBits = 126;

Unsigned128 Magnitude(Int128 value) {
  return value < 0 ? -static_cast<Unsigned128>(value) : static_cast<Unsigned128>(value);
}

// value * 2^bits, if 128 bits hold it.
std::optional<Int128> ShiftLeft(Int128 value, int bits) {
  if (value == 0) return value;
  if (bits > kNarrowBits || (value << bits) >> bits != value) return std::nullopt;
  return value << bits;
}

void Negate(Words number) {
  bool carry = true;
  for (uint64_t& word : number) {
    word = ~word + (carry ? 1 : 0);
    carry = carry && word == 0;
  }
}

// Returns whether the number was negative.
bool TakeSign(Words number) {
  const bool negative = static_cast<int64_t>(number.back()) < 0;
  if (negative) Negate(number);
  return negative;
}

int BitWidth(Words number) {
  for (int i = static_cast<int>(number.size()) - 1; i >= 0; --i) {
    if (number[i] != 0) return (64 * (i + 1)) - std::countl_zero(number[i]);
  }
  return 0;
}

// The number must not be zero.
int TrailingZeros(Words number) {
  int i = 0;
  while (number[i] == 0) ++i;
  return (64 * i) + std::countr_zero(number[i]);
}

// The 128 bits from bit `first` up.
Unsigned128 BitsFrom(Words number, int first) {
  const auto word = [&](size_t i) -> Unsigned128 { return i < number.size() ? number[i] : 0; };
  const size_t i = first / 64;
  const int shift = first % 64;
  const Unsigned128 low = (word(i) | (word(i + 1) << 64)) >> shift;
  return shift == 0 ? low : low | (word(i + 2) << (128 - shift));
}

// Returns whether there was a remainder.
bool Divide(Words number, uint64_t divisor) {
  if (divisor == 1) return false;
  Unsigned128 rest = 0;
  for (size_t i = number.size(); i-- > 0;) {
    rest = (rest << 64) | number[i];
    number[i] = static_cast<uint64_t>(rest / divisor);
    rest -= static_cast<Unsigned128>(number[i]) * divisor;
  }
  return rest != 0;
}

// The double nearest to number * 2^exponent, or to a little more than that if it is `inexact`. The
// number is zero or has more bits than a double.
double Round(Words number, int exponent, bool inexact) {
  const int width = BitWidth(number);
  if (width == 0) return 0;
  const int dropped = std::max(width - kDoubleBits, kMinExponent - exponent);
  const auto bits = static_cast<uint64_t>(BitsFrom(number, dropped - 1));
  const uint64_t kept = bits >> 1;
  const bool past_half = inexact || TrailingZeros(number) < dropped - 1;
  const bool up = (bits & 1) != 0 && (past_half || (kept & 1) != 0);
  return std::ldexp(static_cast<double>(kept + (up ? 1 : 0)), exponent + dropped);
}

}  // namespace

void ExactSum::Add(double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  const int biased = static_cast<int>((bits >> 52) & 0x7ff);
  const uint64_t digits = (bits << 12 >> 12) | (biased == 0 ? 0 : uint64_t{1} << 52);
  if (digits == 0) return;
  const int zeros = std::countr_zero(digits);
  const Int128 mantissa = digits >> zeros;
  AddScaled(value < 0 ? -mantissa : mantissa, kMinExponent + std::max(biased - 1, 0) + zeros);
}

void ExactSum::AddUnaligned(Int128 mantissa, int exponent) {
  if (!wide_) {
    const int common = mantissa_ == 0 ? exponent : std::min(exponent, exponent_);
    const std::optional<Int128> held = ShiftLeft(mantissa_, exponent_ - common);
    const std::optional<Int128> term = ShiftLeft(mantissa, exponent - common);
    if (Int128 sum = 0; held && term && !__builtin_add_overflow(*held, *term, &sum)) {
      mantissa_ = sum;
      exponent_ = common;
      return;
    }
  }
  AddWide(Widen(mantissa, exponent));
}

ExactSum::Wide ExactSum::Widen(Int128 mantissa, int exponent) {
  const Unsigned128 size = Magnitude(mantissa);
  const size_t first = (exponent - kMinExponent) / 64;
  const int shift = (exponent - kMinExponent) % 64;
  const std::array<Unsigned128, 3> words = {size << shift, size >> (64 - shift),
                                            size >> 64 >> (64 - shift)};
  Wide wide{};
  for (size_t i = 0; i < words.size() && first + i < wide.size(); ++i) {
    wide[first + i] = static_cast<uint64_t>(words[i]);
  }
  if (mantissa < 0) Negate(wide);
  return wide;
}

void ExactSum::AddWide(const Wide& term) {
  Wide sum = wide_ ? *wide_ : Widen(mantissa_, exponent_);
  Unsigned128 carry = 0;
  for (size_t i = 0; i < sum.size(); ++i) {
    carry = (carry >> 64) + sum[i] + term[i];
    sum[i] = static_cast<uint64_t>(carry);
  }

  Wide size = sum;
  const bool negative = TakeSign(size);
  const int width = BitWidth(size);
  const int zeros = width == 0 ? -kMinExponent : TrailingZeros(size);
  if (width - zeros > kNarrowBits) {
    if (!wide_) wide_ = std::make_unique<Wide>();
    *wide_ = sum;
    return;
  }
  const auto digits = static_cast<Int128>(BitsFrom(size, zeros));
  mantissa_ = negative ? -digits : digits;
  exponent_ = kMinExponent + zeros;
  wide_.reset();
}

std::optional<Int128> ExactSum::ToInteger() const {
  std::optional<Int128> whole;
  if (!wide_ && exponent_ >= 0) {
    whole = ShiftLeft(mantissa_, exponent_);
  } else {
    Wide size = wide_ ? *wide_ : Widen(mantissa_, exponent_);
    const bool negative = TakeSign(size);
    const int width = BitWidth(size);
    if (width == 0 || (width + kMinExponent < 128 && TrailingZeros(size) >= -kMinExponent)) {
      const auto digits = static_cast<Int128>(BitsFrom(size, -kMinExponent));
      whole = negative ? -digits : digits;
    }
  }
  return whole && FitsPrecision(*whole, kMaxPrecision) ? whole : std::nullopt;
}

std::optional<double> ExactSum::ToDouble(uint64_t divisor, int scale) const {
  double nearest = 0;
  if (!wide_ && divisor == 1 && scale == 0) {
    // Only the conversion rounds: a sum small enough to be subnormal has few enough bits.
    nearest = std::ldexp(static_cast<double>(mantissa_), exponent_);
  } else {
    // Zero words below the sum leave the quotient over 64 bits, whatever the divisors.
    constexpr int kGuardWords = 4;
    constexpr int kWordDigits = 19;
    std::array<uint64_t, kGuardWords + std::tuple_size_v<Wide>> words{};
    Words number = words;
    if (wide_) {
      std::ranges::copy(*wide_, words.begin() + kGuardWords);
    } else {
      number = number.first(kGuardWords + 2);
      number[kGuardWords] = static_cast<uint64_t>(mantissa_);
      number[kGuardWords + 1] = static_cast<uint64_t>(mantissa_ >> 64);
    }
    const bool negative = TakeSign(number);
    bool inexact = Divide(number, divisor);
    for (; scale > 0; scale -= kWordDigits) {
      inexact |= Divide(number, static_cast<uint64_t>(kPowersOfTen[std::min(scale, kWordDigits)]));
    }
    nearest = Round(number, (wide_ ? kMinExponent : exponent_) - (64 * kGuardWords), inexact);
    if (negative) nearest = -nearest;
  }
  return std::isfinite(nearest) ? std::optional(nearest) : std::nullopt;
}

void ExactSum::Write(ByteWriter& out) const {
  out.Put<uint8_t>(wide_ ? 1 : 0);
  if (wide_) {
    out.Put(*wide_);
  } else {
    out.Put(mantissa_);
    out.Put(exponent_);
  }
}

bool ExactSum::AddWritten(ByteReader& in) {
  const auto is_wide = in.Get<uint8_t>();
  if (is_wide == 1) {
    AddWide(in.Get<Wide>());
    return in.ok();
  }
  const auto mantissa = in.Get<Int128>();
  const auto exponent = in.Get<int32_t>();
  if (!in.ok() || is_wide != 0 || exponent < kMinExponent || exponent > kMaxExponent) return false;
  AddScaled(mantissa, exponent);
  return true;
}

}  // namespace livegrid::results
