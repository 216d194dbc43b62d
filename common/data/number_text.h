// Numbers to and from digits, without allocating.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/data/decimal.h"

namespace livegrid {

// A number as it was written: digits * 10^exponent, with no zero at the end of `digits`.
struct WrittenNumber {
  Int128 digits = 0;     // Signed. Meaningless if there are more than 38.
  int64_t length = 0;    // How many digits there are; 0 for the number zero.
  int64_t exponent = 0;  // Of the last digit.

  // How many digits stand before the point; negative if zeros follow it.
  int64_t whole_digits() const { return length + exponent; }
};

// Reads all of `text` as an optional sign, digits with an optional point, and an optional exponent.
std::optional<WrittenNumber> ScanNumber(std::string_view text);
// The shortest number that reads back as the finite `value`.
WrittenNumber ShortestDigits(double value);

// Each writes at most this many characters, and returns their end.
inline constexpr size_t kNumberTextBytes = 48;
char* WriteDecimal(Decimal value, char* out);
char* WriteDouble(double value, char* out);

}  // namespace livegrid
