// What CAST does beyond Opcode::kCast. The binder allows only the pairs of types that are here.
#include <algorithm>
#include <cmath>

#include "common/base/utf8.h"
#include "common/data/number_text.h"
#include "common/data/value_text.h"
#include "common/query/functions/call.h"
#include "common/query/functions/function.h"

namespace livegrid {
namespace {

constexpr Fault kUnreadable{"a CAST of text that is not of the type"};

Outcome<Value> ToText(const Value& value) {
  if (const auto* bytes = std::get_if<Bytes>(&value)) {
    if (!IsUtf8(bytes->bytes)) return Fault{"a CAST to STRING of bytes that are not UTF-8"};
    return Value(bytes->bytes);
  }
  std::string text;
  AppendValueText(value, text);
  return Value(std::move(text));
}

// Unlike a value in a file, it may have more places than the type, and is then rounded.
Outcome<Value> ReadDecimal(std::string_view text, DataType type) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  const std::optional<WrittenNumber> number =
      ScanNumber(text.substr(0, text.find_last_not_of(' ') + 1));
  if (!number) return kUnreadable;
  if (number->length == 0 || number->whole_digits() < -type.scale) return Value(Decimal{});
  if (number->length > kMaxPrecision || number->whole_digits() > kMaxPrecision) return kOverflow;
  if (number->exponent >= 0) return Value(Decimal{number->digits * kPowersOfTen[number->exponent]});
  const int64_t excess = std::max<int64_t>(-number->exponent - type.scale, 0);
  return Value(Decimal{Rescale({number->digits, static_cast<uint8_t>(excess)}, 0)->unscaled,
                       static_cast<uint8_t>(-number->exponent - excess)});
}

Outcome<Value> FromText(std::string_view text, DataType type) {
  if (type == kBytesType) return Value(Bytes{std::string(text)});
  if (type.is_decimal()) return ReadDecimal(text, type);
  absl::StatusOr<Value> value = ParseValue(text, type);
  if (value.ok()) return *std::move(value);
  return absl::IsOutOfRange(value.status()) ? kOverflow : kUnreadable;
}

// Truncates.
Outcome<Value> ToInteger(const ColumnView& cells, uint32_t lane) {
  if (cells.type == kDoubleType) {
    const double value = cells.Double(lane);
    if (value < -0x1p63 || value >= 0x1p63) return kOverflow;
    return Value(static_cast<int64_t>(value));
  }
  if (!cells.type.is_decimal()) return Value(cells.Int(lane));
  const Int128 whole = cells.DecimalAt(lane).unscaled / kPowersOfTen[cells.type.scale];
  if (whole != static_cast<int64_t>(whole)) return kOverflow;
  return Value(static_cast<int64_t>(whole));
}

Outcome<Value> Convert(const ColumnView& cells, uint32_t lane, DataType type) {
  if (cells.type == kStringType) return FromText(cells.Text(lane), type);
  if (type == kStringType) return ToText(cells.Get(lane));
  return ToInteger(cells, lane);
}

void Cast(Call& call) {
  const ColumnView& cells = call.argument(0).cells;
  call.Strict().ForEach([&](uint32_t lane) { call.Put(lane, Convert(cells, lane, call.type())); });
}

}  // namespace

std::vector<Function> CastFunctions() { return {{"CAST", Cast, Function::Typing::kOperator}}; }

}  // namespace livegrid
