// Single values, for the edges of the system: literals, parsing, printing. The data path works on
// columns instead.
#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "common/data/decimal.h"
#include "common/data/type.h"

namespace livegrid {

using Null = std::monostate;

struct Bytes {
  std::string bytes;
  bool operator==(const Bytes&) const = default;
};

struct Timestamp {
  int64_t nanos = 0;  // Since 1970-01-01T00:00:00Z.
  bool operator==(const Timestamp&) const = default;
};

// A double is finite and a string is UTF-8. The alternatives are in the order of TypeKind.
using Value = std::variant<Null, bool, int64_t, double, Decimal, std::string, Bytes, Timestamp>;

inline bool IsNull(const Value& value) { return value.index() == 0; }

// `value` must not be NULL. A decimal has the full precision.
inline DataType TypeOf(const Value& value) {
  if (const auto* decimal = std::get_if<Decimal>(&value)) {
    return DecimalType(kMaxPrecision, decimal->scale);
  }
  return {static_cast<TypeKind>(value.index())};
}

}  // namespace livegrid
