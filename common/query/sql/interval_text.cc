#include "common/query/sql/interval_text.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <span>

#include "common/data/number_text.h"
#include "common/data/schema.h"

namespace livegrid::sql {
namespace {

struct Unit {
  std::string_view symbol;
  std::string_view abbreviation;
  std::string_view name;
  std::chrono::nanoseconds length;
};

constexpr auto kUnits = std::to_array<Unit>({
    {"w", "wk", "week", std::chrono::weeks(1)},
    {"d", "day", "day", std::chrono::days(1)},
    {"h", "hr", "hour", std::chrono::hours(1)},
    {"m", "min", "minute", std::chrono::minutes(1)},
    {"s", "sec", "second", std::chrono::seconds(1)},
    {"ms", "msec", "millisecond", std::chrono::milliseconds(1)},
    {"us", "usec", "microsecond", std::chrono::microseconds(1)},
    {"ns", "nsec", "nanosecond", std::chrono::nanoseconds(1)},
});

const Unit* FindUnit(std::string_view word) {
  if (word == "M") return nullptr;  // To some it is a minute, and to others a month.
  const bool plural = word.ends_with('s') || word.ends_with('S');
  const std::string_view singular = word.substr(0, word.size() - (plural ? 1 : 0));
  const auto* unit = std::ranges::find_if(kUnits, [&](const Unit& candidate) {
    return SameName(word, candidate.symbol) || SameName(singular, candidate.abbreviation) ||
           SameName(singular, candidate.name);
  });
  return unit == kUnits.end() ? nullptr : unit;
}

// Takes the characters that belong, and the blanks after them.
template <typename Belongs>
std::string_view TakeRun(std::string_view& text, Belongs belongs) {
  const std::string_view run(text.begin(), std::ranges::find_if_not(text, belongs));
  text.remove_prefix(std::min(text.find_first_not_of(' ', run.size()), text.size()));
  return run;
}

// Nothing if it is far out of range.
std::optional<Decimal> Nanoseconds(const WrittenNumber& amount, const Unit& unit) {
  if (amount.length > kMaxPrecision || std::abs(amount.exponent) > kMaxPrecision) return {};
  const std::optional<Decimal> product = MultiplyDecimals({amount.digits}, {unit.length.count()});
  if (!product) return {};
  if (amount.exponent >= 0) return MultiplyDecimals(*product, {kPowersOfTen[amount.exponent]});
  return Rescale({product->unscaled, static_cast<uint8_t>(-amount.exponent)}, 0);
}

}  // namespace

absl::StatusOr<std::chrono::nanoseconds> ParseInterval(std::string_view text) {
  std::string_view rest = text;
  TakeRun(rest, [](char c) { return c == ' '; });
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);
  Int128 total = 0;
  do {
    const std::optional<WrittenNumber> amount =
        ScanNumber(TakeRun(rest, [](char c) { return absl::ascii_isdigit(c) || c == '.'; }));
    const Unit* unit = FindUnit(TakeRun(rest, absl::ascii_isalpha));
    if (!amount || unit == nullptr) {
      return InvalidArgument(
          "'{}' is not an interval such as '90s', '1h30m' or '2 days'; the units, all of fixed "
          "length, are ns, us, ms, s, m, h, d and w",
          Excerpt(text));
    }
    // Dialects differ on whether the sign covers the later amounts.
    if (negative && !rest.empty()) {
      return InvalidArgument("the sign in '{}' is ambiguous; put it before the word INTERVAL",
                             Excerpt(text));
    }
    const std::optional<Decimal> part = Nanoseconds(*amount, *unit);
    if (part) total += part->unscaled;
    if (!part || total > std::numeric_limits<int64_t>::max()) {
      return OutOfRange("overflow: the interval '{}' is over the limit of 292 years",
                        Excerpt(text));
    }
  } while (!rest.empty());
  return std::chrono::nanoseconds(static_cast<int64_t>(negative ? -total : total));
}

bool LacksUnit(std::string_view text) { return ScanNumber(text).has_value(); }

std::string IntervalText(std::chrono::nanoseconds interval) {
  std::string text;
  for (const Unit& unit : std::span(kUnits).subspan(1)) {
    if (interval >= unit.length) text += fmt::format("{}{}", interval / unit.length, unit.symbol);
    interval %= unit.length;
  }
  return text;
}

}  // namespace livegrid::sql
