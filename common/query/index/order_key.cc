#include "common/query/index/order_key.h"

#include <algorithm>
#include <bit>
#include <cfloat>

namespace livegrid {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63;

uint64_t OrderKeyOfText(std::string_view text, uint64_t padding = 0) {
  std::ranges::copy(text.substr(0, 8), reinterpret_cast<char*>(&padding));
  return __builtin_bswap64(padding);
}

}  // namespace

uint64_t OrderKeyOfDouble(double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}

uint64_t OrderKey(const ColumnView& column, size_t row) {
  if (column.type.is_text()) return OrderKeyOfText(column.Text(row));
  if (column.type.is_decimal()) {
    return OrderKeyOfDouble(static_cast<double>(column.DecimalAt(row).unscaled));
  }
  if (column.type.kind == TypeKind::kDouble) return OrderKeyOfDouble(column.Double(row));
  return column.words[row] ^ kSignBit;
}

std::pair<uint64_t, uint64_t> OrderKeysOfPrefix(std::string_view prefix) {
  return {OrderKeyOfText(prefix), OrderKeyOfText(prefix, ~uint64_t{0})};
}

Value ValueOfOrderKey(uint64_t key, DataType type) {
  if (type.is_text()) {
    std::string text;
    for (; key != 0; key <<= 8) text += static_cast<char>(key >> 56);
    return type == kBytesType ? Value(Bytes{text}) : Value(text);
  }
  const auto bits = std::bit_cast<double>((key & kSignBit) != 0 ? key ^ kSignBit : ~key);
  const double real = std::clamp(bits, -DBL_MAX, DBL_MAX);
  if (type == kDoubleType) return real;
  if (type.is_decimal()) return Decimal{static_cast<Int128>(real), type.scale};
  const auto whole = static_cast<int64_t>(key ^ kSignBit);
  return type == kTimestampType ? Value(Timestamp{whole}) : Value(whole);
}

}  // namespace livegrid
