#include "common/data/number_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace livegrid {
namespace {

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// Takes an optional sign, and says whether it was a minus.
bool TakeSign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

std::optional<int64_t> ScanExponent(std::string_view text) {
  constexpr int64_t kBeyondAnyText = int64_t{1} << 48;
  if (text.empty()) return 0;
  if (text.front() != 'e' && text.front() != 'E') return std::nullopt;
  text.remove_prefix(1);
  const bool negative = TakeSign(text);
  if (text.empty()) return std::nullopt;
  int64_t exponent = 0;
  for (const char c : text) {
    if (!IsDigit(c)) return std::nullopt;
    exponent = std::min((exponent * 10) + (c - '0'), kBeyondAnyText);
  }
  return negative ? -exponent : exponent;
}

// Null unless `value` has at most nine digits before the point and six after it. No two numbers of
// 15 digits share a double, so if these read back as `value` they are its shortest form.
char* WriteShortDouble(double value, char* out) {
  constexpr uint64_t kScale = 1'000'000;
  const double size = std::abs(value);
  if (!(size < 1e9)) return nullptr;
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): the next line tests the result.
  const auto scaled = static_cast<int64_t>((size * kScale) + 0.5);
  if (static_cast<double>(scaled) / kScale != size) return nullptr;
  if (value < 0) *out++ = '-';
  out = std::to_chars(out, out + 10, static_cast<uint32_t>(scaled / kScale)).ptr;
  uint64_t fraction = scaled % kScale;
  if (fraction != 0) *out++ = '.';
  for (; fraction != 0; fraction = fraction * 10 % kScale) {
    *out++ = static_cast<char>('0' + (fraction * 10 / kScale));
  }
  return out;
}

}  // namespace

std::optional<WrittenNumber> ScanNumber(std::string_view text) {
  const bool negative = TakeSign(text);
  WrittenNumber number;
  int64_t zeros = 0;  // Since the last other digit.
  bool after_point = false;
  bool any_digit = false;
  for (; !text.empty(); text.remove_prefix(1)) {
    const char c = text.front();
    if (c == '.' && !after_point) {
      after_point = true;
      continue;
    }
    if (!IsDigit(c)) break;
    any_digit = true;
    if (after_point) --number.exponent;
    if (c == '0') {
      if (number.length > 0) ++zeros;
      continue;
    }
    number.length += zeros + 1;
    if (number.length <= kMaxPrecision) {
      number.digits = (number.digits * kPowersOfTen[zeros + 1]) + (c - '0');
    }
    zeros = 0;
  }
  const std::optional<int64_t> exponent = ScanExponent(text);
  if (!any_digit || !exponent) return std::nullopt;
  number.exponent = number.length == 0 ? 0 : number.exponent + zeros + *exponent;
  if (negative) number.digits = -number.digits;
  return number;
}

WrittenNumber ShortestDigits(double value) {
  std::array<char, kNumberTextBytes> text;
  char* end = std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific).ptr;
  return ScanNumber({text.begin(), end}).value_or(WrittenNumber{});
}

char* WriteDecimal(Decimal value, char* out) {
  if (value.unscaled < 0) *out++ = '-';
  std::array<char, kNumberTextBytes> digits;
  digits.fill('0');
  char* first = digits.end();
  // A 128-bit division is slow, so it serves only the digits that 64 bits cannot hold.
  Int128 wide = value.unscaled < 0 ? -value.unscaled : value.unscaled;
  for (; (wide >> 64) != 0; wide /= 10) *--first = static_cast<char>('0' + (wide % 10));
  for (auto rest = static_cast<uint64_t>(wide); rest != 0; rest /= 10) {
    *--first = static_cast<char>('0' + (rest % 10));
  }
  char* point = digits.end() - value.scale;
  out = std::copy(std::min(first, point - 1), point, out);
  if (value.scale == 0) return out;
  *out++ = '.';
  return std::copy(point, digits.end(), out);
}

char* WriteDouble(double value, char* out) {
  if (char* end = WriteShortDouble(value, out)) return end;
  // Left to choose, to_chars would write 100000 as 1e+05.
  const double size = std::abs(value);
  const bool plain = size == 0 || (size >= 1e-8 && size < 1e16);
  return std::to_chars(out, out + kNumberTextBytes, value + 0.0,
                       plain ? std::chars_format::fixed : std::chars_format::scientific)
      .ptr;
}

}  // namespace livegrid
