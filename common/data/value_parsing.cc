#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>

#include <charconv>
#include <cmath>
#include <limits>

#include "common/base/utf8.h"
#include "common/data/number_text.h"
#include "common/data/timestamp_text.h"
#include "common/data/value_text.h"

namespace livegrid {
namespace {

std::string_view Trim(std::string_view text) {
  while (!text.empty() && absl::ascii_isspace(text.front())) text.remove_prefix(1);
  while (!text.empty() && absl::ascii_isspace(text.back())) text.remove_suffix(1);
  return text;
}

absl::Status NotValid(std::string_view text, DataType type) {
  return InvalidArgument("'{}' is not a valid {}", Excerpt(text), TypeName(type));
}

absl::Status Overflow(std::string_view number, DataType type) {
  return OutOfRange("overflow: {} is outside the range of {}", Excerpt(number), TypeName(type));
}

absl::Status LosesDigits(std::string_view number, DataType type) {
  return InvalidArgument("{} has more decimal places than {} holds", Excerpt(number),
                         TypeName(type));
}

absl::StatusOr<Value> ParseBool(std::string_view text) {
  const absl::string_view word(text.data(), text.size());
  for (const char* yes : {"true", "1", "t", "yes"}) {
    if (absl::EqualsIgnoreCase(word, yes)) return Value(true);
  }
  for (const char* no : {"false", "0", "f", "no"}) {
    if (absl::EqualsIgnoreCase(word, no)) return Value(false);
  }
  return NotValid(text, kBoolType);
}

// The number times 10^scale, for an INT64 or a DECIMAL, if that is whole and has at most `digits`.
absl::StatusOr<Int128> ParseUnscaled(std::string_view text, DataType type, int digits) {
  const std::optional<WrittenNumber> number = ScanNumber(text);
  if (!number) return NotValid(text, type);
  if (number->length == 0) return Int128{0};
  if (number->whole_digits() + type.scale > digits) return Overflow(text, type);
  if (number->exponent + type.scale < 0) return LosesDigits(text, type);
  return number->digits * kPowersOfTen[number->exponent + type.scale];
}

absl::StatusOr<Value> ParseInt(std::string_view text) {
  using Limits = std::numeric_limits<int64_t>;
  int64_t plain = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), plain);
  if (error == std::errc() && end == text.end()) [[likely]] {
    return Value(plain);
  }
  LG_ASSIGN_OR_RETURN(const Int128 wide, ParseUnscaled(text, kInt64Type, kMaxPrecision));
  if (wide < Limits::min() || wide > Limits::max()) return Overflow(text, kInt64Type);
  return Value(static_cast<int64_t>(wide));
}

absl::StatusOr<Value> ParseDouble(std::string_view text) {
  const bool plus = text.starts_with('+') && !text.starts_with("+-");
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin() + (plus ? 1 : 0), text.end(), value);
  if (error == std::errc() && end == text.end() && std::isfinite(value)) [[likely]] {
    return Value(value + 0.0);
  }
  const std::optional<WrittenNumber> number = ScanNumber(text);
  if (!number) return NotValid(text, kDoubleType);
  if (number->whole_digits() > 0) return Overflow(text, kDoubleType);
  return Value(0.0);  // It is the nearest double to a number this small.
}

absl::StatusOr<Value> ParseBytes(std::string_view text) {
  Bytes value;
  if (!absl::Base64Unescape({text.data(), text.size()}, &value.bytes)) {
    return InvalidArgument("'{}' is not valid BYTES, which are written in base64", Excerpt(text));
  }
  return Value(std::move(value));
}

// Converts by way of the number's digits, so that a value and its text are held to one rule.
absl::StatusOr<Value> ConvertNumber(const Value& value, DataType type) {
  std::array<char, kNumberTextBytes> text;
  char* end = nullptr;
  if (const auto* real = std::get_if<double>(&value)) {
    // Past 2^53 the shortest digits are not the double's value, which an INT64 can hold exactly.
    if (type == kInt64Type && *real >= -0x1p63 && *real < 0x1p63 && std::trunc(*real) == *real) {
      return Value(static_cast<int64_t>(*real));
    }
    end = WriteDouble(*real, text.data());
  } else {
    const auto* whole = std::get_if<int64_t>(&value);
    const Decimal exact = whole != nullptr ? Decimal{*whole} : std::get<Decimal>(value);
    if (type == kDoubleType) return Value(DecimalToDouble(exact));
    end = WriteDecimal(exact, text.data());
  }
  return ParseValue({text.data(), end}, type);
}

}  // namespace

absl::StatusOr<Value> ParseValue(std::string_view text, DataType type) {
  switch (type.kind) {
    case TypeKind::kBool:
      return ParseBool(Trim(text));
    case TypeKind::kInt64:
      return ParseInt(Trim(text));
    case TypeKind::kDouble:
      return ParseDouble(Trim(text));
    case TypeKind::kDecimal: {
      LG_ASSIGN_OR_RETURN(const Int128 unscaled, ParseUnscaled(Trim(text), type, type.precision));
      return Value(Decimal{unscaled, type.scale});
    }
    case TypeKind::kString:
      if (!IsUtf8(text)) return InvalidArgument("'{}' is not UTF-8, as a STRING is", Excerpt(text));
      return Value(std::string(text));
    case TypeKind::kBytes:
      return ParseBytes(text);
    case TypeKind::kTimestamp: {
      LG_ASSIGN_OR_RETURN(const Timestamp time, ParseTimestamp(Trim(text)));
      return Value(time);
    }
  }
  return NotValid(text, type);
}

absl::StatusOr<Value> ConvertValue(Value value, DataType type) {
  if (IsNull(value)) return value;
  const DataType given = TypeOf(value);
  if (given == type) return value;
  if (given.is_numeric() && type.is_numeric()) return ConvertNumber(value, type);
  if (auto* text = std::get_if<std::string>(&value)) {
    if (type == kTimestampType) return ParseValue(*text, type);
    if (type == kBytesType) return Value(Bytes{std::move(*text)});
  }
  return InvalidArgument("{} is of type {}, not {}", QuoteValue(value),
                         given.is_decimal() ? "DECIMAL" : TypeName(given), TypeName(type));
}

}  // namespace livegrid
