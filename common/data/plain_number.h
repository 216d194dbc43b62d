// Numbers as files nearly always write them, read in a few instructions. Whatever these functions
// accept, ParseValue reads as the same value; what they decline is left to it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/data/decimal.h"

namespace livegrid {

// digits / 10^places.
struct PlainNumber {
  int64_t digits = 0;
  int places = 0;

  // Reads all of `text` as an optional minus, digits, and optionally a point and more digits.
  static std::optional<PlainNumber> Scan(std::string_view text) {
    constexpr size_t kMostDigits = 18;
    const bool negative = text.starts_with('-');
    if (negative) text.remove_prefix(1);
    if (text.size() > kMostDigits) return std::nullopt;
    PlainNumber number;
    const char* at = number.TakeDigits(text.begin(), text.end());
    if (at == text.begin()) return std::nullopt;
    if (at != text.end()) {
      if (*at != '.' || number.TakeDigits(at + 1, text.end()) != text.end()) return std::nullopt;
      number.places = static_cast<int>(text.end() - (at + 1));
    }
    if (negative) number.digits = -number.digits;
    return number;
  }

  std::optional<int64_t> AsInt() const {
    return places == 0 ? std::optional(digits) : std::nullopt;
  }

  // Both operands are exact, so the division's one rounding gives the nearest double.
  std::optional<double> AsDouble() const {
    constexpr int64_t kLargestExact = int64_t{1} << 53;
    if (digits > kLargestExact || digits < -kLargestExact) return std::nullopt;
    return static_cast<double>(digits) /
           static_cast<double>(static_cast<int64_t>(kPowersOfTen[places]));
  }

  std::optional<Int128> AsUnscaled(DataType decimal) const {
    const int zeros = decimal.scale - places;
    if (zeros < 0 || !FitsPrecision(digits, decimal.precision - zeros)) return std::nullopt;
    return digits * kPowersOfTen[zeros];
  }

 private:
  const char* TakeDigits(const char* at, const char* end) {
    for (; at != end && *at >= '0' && *at <= '9'; ++at) digits = (digits * 10) + (*at - '0');
    return at;
  }
};

}  // namespace livegrid
