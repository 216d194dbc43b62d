#include <absl/strings/escaping.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <limits>

#include "tests/simulation/long_number.h"
#include "tests/simulation/twin.h"

namespace livegrid::test {
namespace {

using IntLimits = std::numeric_limits<int64_t>;
using DoubleLimits = std::numeric_limits<double>;

int64_t ExtremeInt(Dice& dice) {
  constexpr int64_t kLastExactDouble = int64_t{1} << 53;
  return dice.Pick<int64_t>({IntLimits::min(), IntLimits::min() + 1, IntLimits::max(),
                             IntLimits::max() - 1, kLastExactDouble, kLastExactDouble + 1,
                             -kLastExactDouble - 1, 3'037'000'500, int64_t{1} << 32,
                             static_cast<int64_t>(dice.Bits())});
}

double ExtremeDouble(Dice& dice) {
  return dice.Pick<double>({DoubleLimits::max(), DoubleLimits::lowest(), DoubleLimits::denorm_min(),
                            -DoubleLimits::min(), 0x1p53, 0x1p63, -0x1p63, 1e38, 0.1, 1.0 / 3, -0.0,
                            static_cast<double>(dice.Bits()) / 1e15});
}

LongNumber ExtremeDecimal(DataType type, Dice& dice) {
  std::string digits(type.precision, '9');
  if (dice.OneIn(3)) digits.back() = '8';
  if (dice.OneIn(4)) digits = "1";
  if (dice.OneIn(3)) {
    for (char& digit : digits) digit = static_cast<char>('0' + dice.Below(10));
  }
  return LongNumber(fmt::format("{}{}e-{}", dice.OneIn(2) ? "-" : "", digits, type.scale));
}

LongNumber OrdinaryDecimal(DataType type, int number) {
  LongNumber half = (LongNumber(std::to_string(number)) * LongNumber("0.5")).AtScale(type.scale);
  if (half.digits() <= type.precision) return half;
  return LongNumber(fmt::format("{}e-{}", number % 10, type.scale));
}

// Cells hold up to seven bytes in place and intervals compare eight, so lengths cluster there.
std::string ExtremeText(DataType type, Dice& dice) {
  if (type == kBytesType && dice.OneIn(2)) {
    const int size = dice.Pick({1, 7, 8, 9});
    return std::string(size, dice.Pick({'\0', '\x80', '\xff'}));
  }
  return dice.Pick<std::string>({"", " ", "abcdefg", "abcdefgh", "abcdefghi", "abcdefgi", "é",
                                 "日本語のテキスト", "A", std::string(300, 'z')});
}

std::string OrdinaryText(int number) {
  return fmt::format("{}{}", number % 2 == 0 ? "s" : "a common prefix ", number);
}

}  // namespace

Twin RandomLiteral(DataType type, int spread, Dice& dice) {
  const bool extreme = dice.OneIn(5);
  const int number = dice.Below(spread) - 2;
  Twin literal{.type = type, .is_constant = true, .is_literal = true};
  switch (type.kind) {
    case TypeKind::kBool:
      literal.sql = dice.OneIn(2) ? "true" : "false";
      literal.reference = literal.sql == "true" ? "1" : "0";
      break;
    case TypeKind::kInt64:
      literal.reference = literal.sql = std::to_string(extreme ? ExtremeInt(dice) : number);
      break;
    case TypeKind::kDouble: {
      const double value = extreme ? ExtremeDouble(dice) : number / 2.0;
      literal.sql = fmt::format("{:.17e}", value);
      // SQLite does not always read digits as the nearest double. Adding zero drops the sign of -0.
      literal.reference = fmt::format("nearest('{}')", value + 0.0);
      break;
    }
    case TypeKind::kDecimal: {
      const std::string text =
          (extreme ? ExtremeDecimal(type, dice) : OrdinaryDecimal(type, number)).Text();
      literal.sql = type.scale == 0 ? text + "." : text;
      literal.reference = "'" + text + "'";
      break;
    }
    case TypeKind::kString:
    case TypeKind::kBytes: {
      const std::string text = extreme ? ExtremeText(type, dice) : OrdinaryText(number);
      literal.reference = literal.sql =
          type == kBytesType ? "x'" + absl::BytesToHexString(text) + "'" : "'" + text + "'";
      break;
    }
    case TypeKind::kTimestamp: {
      const int64_t nanos = extreme ? ExtremeInt(dice) : number * int64_t{43'200'000'000'001};
      literal.sql = absl::FormatTime("timestamp '%Y-%m-%d %H:%M:%E9S'", absl::FromUnixNanos(nanos),
                                     absl::UTCTimeZone());
      literal.reference = std::to_string(nanos);
      break;
    }
  }
  return literal;
}

}  // namespace livegrid::test
