// Numbers as people and spreadsheets write them: 1,234.50, 1.234,5, (17), 4-, $5, １２.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace livegrid::cli {

enum class DecimalMark : uint8_t { kPoint, kComma };

struct SpelledNumber {
  std::string plain;  // As ParseValue reads it.
  std::string_view currency;
  bool has_mark = false;
  bool has_plus = false;
  bool accounting_sign = false;  // Brackets, or a minus at the end.
  // 007, +4915112345678, 192.168.100.200.
  bool is_code = false;
  // 3e5 and 123 456, which are codes among whole numbers and numbers among fractions.
  bool may_be_code = false;
};

// Nothing unless all of `text` is a number with that mark. Whole groups of digits may be set apart
// by the other mark, a space or an apostrophe.
std::optional<SpelledNumber> ReadNumber(std::string_view text, DecimalMark mark);

// With either mark.
inline bool IsNumber(std::string_view text) {
  return ReadNumber(text, DecimalMark::kPoint) || ReadNumber(text, DecimalMark::kComma);
}

}  // namespace livegrid::cli
