#pragma once

#include <cstdint>
#include <string>

namespace livegrid {

// The numbers are part of the stored and wire formats.
enum class TypeKind : uint8_t {
  kBool = 1,
  kInt64 = 2,
  kDouble = 3,
  kDecimal = 4,
  kString = 5,
  kBytes = 6,
  kTimestamp = 7,
};

inline constexpr uint8_t kMaxPrecision = 38;

struct DataType {
  TypeKind kind = TypeKind::kInt64;
  uint8_t precision = 0;  // Both are zero unless the kind is kDecimal.
  uint8_t scale = 0;

  constexpr bool is_text() const { return kind == TypeKind::kString || kind == TypeKind::kBytes; }
  constexpr bool is_decimal() const { return kind == TypeKind::kDecimal; }
  constexpr bool is_numeric() const {
    return kind == TypeKind::kInt64 || kind == TypeKind::kDouble || is_decimal();
  }
  // 64-bit words in a cell.
  constexpr uint32_t width() const { return is_decimal() ? 2 : 1; }
  constexpr bool valid() const {
    if (is_decimal()) return precision >= 1 && precision <= kMaxPrecision && scale <= precision;
    return kind >= TypeKind::kBool && kind <= TypeKind::kTimestamp && precision == 0 && scale == 0;
  }

  bool operator==(const DataType&) const = default;
};

inline constexpr DataType kBoolType{TypeKind::kBool};
inline constexpr DataType kInt64Type{TypeKind::kInt64};
inline constexpr DataType kDoubleType{TypeKind::kDouble};
inline constexpr DataType kStringType{TypeKind::kString};
inline constexpr DataType kBytesType{TypeKind::kBytes};
inline constexpr DataType kTimestampType{TypeKind::kTimestamp};

constexpr DataType DecimalType(int precision, int scale) {
  return {TypeKind::kDecimal, static_cast<uint8_t>(precision), static_cast<uint8_t>(scale)};
}

// As SQL spells it: "INT64", "DECIMAL(12,2)".
std::string TypeName(DataType type);

}  // namespace livegrid
