#include "common/query/operations.h"

#include <cmath>
#include <compare>
#include <limits>
#include <optional>

#include "common/query/kernels.h"

namespace livegrid::operations {
namespace {

constexpr int64_t kMinInt = std::numeric_limits<int64_t>::min();
constexpr double kTwoTo63 = 0x1p63;

void Store(int64_t value, uint32_t lane, uint64_t* out) {
  out[lane] = static_cast<uint64_t>(value);
}
void Store(double value, uint32_t lane, uint64_t* out) {
  out[lane] = std::bit_cast<uint64_t>(value + 0.0);
}
void Store(const Decimal& value, uint32_t lane, uint64_t* out) {
  std::memcpy(out + (size_t{2} * lane), &value.unscaled, sizeof value.unscaled);
}

// For what has no vector instruction. `compute(lane)` gives an empty optional for a fault.
template <typename Compute>
LaneMask EachLane(const Tile& tile, uint64_t* out, Compute compute) {
  LaneMask faults;
  tile.valid.ForEach([&](uint32_t lane) {
    if (const auto value = compute(lane)) {
      Store(*value, lane, out);
    } else {
      faults.Set(lane);
    }
  });
  return faults;
}

template <typename Order>
LaneMask CompareEachLane(Opcode opcode, const Tile& tile, Order order) {
  const bool unequal = opcode == Opcode::kNotEqual;
  const bool if_less = unequal || opcode == Opcode::kLess || opcode == Opcode::kLessEqual;
  const bool if_greater = unequal || opcode == Opcode::kGreater || opcode == Opcode::kGreaterEqual;
  const bool if_equal = !unequal && opcode != Opcode::kLess && opcode != Opcode::kGreater;
  LaneMask truth;
  tile.valid.ForEach([&](uint32_t lane) {
    const auto result = order(lane);
    truth.Set(lane,
              (if_less && result < 0) || (if_equal && result == 0) || (if_greater && result > 0));
  });
  return truth;
}

// Converting either number to the other's type could round it.
std::partial_ordering CompareExactly(int64_t a, double b) {
  if (b >= kTwoTo63) return std::partial_ordering::less;
  if (b < -kTwoTo63) return std::partial_ordering::greater;
  const auto whole = static_cast<int64_t>(b);
  if (a != whole) return a <=> whole;
  return static_cast<double>(whole) <=> b;
}

std::optional<int64_t> WholeNumber(const ColumnView& a, uint32_t lane) {
  if (a.type.is_decimal()) {
    const Decimal value = a.DecimalAt(lane);
    const Int128 whole = value.unscaled / kPowersOfTen[value.scale];
    if (whole * kPowersOfTen[value.scale] != value.unscaled) return std::nullopt;
    if (whole != static_cast<int64_t>(whole)) return std::nullopt;
    return static_cast<int64_t>(whole);
  }
  if (a.type.kind == TypeKind::kInt64) return a.Int(lane);
  const double value = a.Double(lane);
  if (value != std::trunc(value) || value < -kTwoTo63 || value >= kTwoTo63) return std::nullopt;
  return static_cast<int64_t>(value);
}

std::optional<Decimal> ToDecimal(const ColumnView& a, uint32_t lane, DataType to) {
  const std::optional<Decimal> value =
      a.type.kind == TypeKind::kDouble
          ? DecimalFromDouble(a.Double(lane), to.scale)
          : Rescale(a.type.is_decimal() ? a.DecimalAt(lane) : Decimal{a.Int(lane)}, to.scale);
  return value && FitsPrecision(value->unscaled, to.precision) ? value : std::nullopt;
}

std::optional<int64_t> CombineIntegers(Opcode opcode, int64_t a, int64_t b) {
  if (opcode == Opcode::kMultiply) {
    int64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? std::nullopt : std::optional(product);
  }
  if (b == 0) return std::nullopt;
  if (opcode == Opcode::kRemainder) return b == -1 ? 0 : a % b;
  return a == kMinInt && b == -1 ? std::nullopt : std::optional(a / b);
}

std::optional<Decimal> CombineDecimals(Opcode opcode, Decimal a, Decimal b) {
  if (opcode == Opcode::kAdd) return AddDecimals(a, b);
  if (opcode == Opcode::kSubtract) return AddDecimals(a, {-b.unscaled, b.scale});
  if (opcode == Opcode::kMultiply) return MultiplyDecimals(a, b);
  return b.unscaled == 0 ? std::nullopt : DecimalRemainder(a, b);
}

}  // namespace

LaneMask Compare(Opcode opcode, const ColumnView& a, const ColumnView& b, const Tile& tile) {
  const kernels::Inputs inputs{a.words, b.words, tile.count};
  if (a.type.kind != b.type.kind) {
    return CompareEachLane(opcode, tile, [&](uint32_t lane) {
      return a.type.kind == TypeKind::kInt64 ? CompareExactly(a.Int(lane), b.Double(lane))
                                             : 0 <=> CompareExactly(b.Int(lane), a.Double(lane));
    });
  }
  if (a.type.kind == TypeKind::kDouble) return kernels::CompareDoubles(opcode, inputs);
  if (a.type.is_decimal()) {
    return CompareEachLane(opcode, tile, [&](uint32_t lane) {
      return CompareDecimals(a.DecimalAt(lane), b.DecimalAt(lane));
    });
  }
  if (a.type.is_text()) {
    const bool equality = opcode == Opcode::kEqual || opcode == Opcode::kNotEqual;
    const bool words_decide = equality && (a.heap_size == 0 || b.heap_size == 0);
    if (!words_decide) {
      return CompareEachLane(opcode, tile,
                             [&](uint32_t lane) { return a.Text(lane) <=> b.Text(lane); });
    }
  }
  return kernels::CompareIntegers(opcode, inputs);
}

LaneMask Cast(const ColumnView& a, DataType to, const Tile& tile, uint64_t* out) {
  if (to.is_decimal()) {
    return EachLane(tile, out, [&](uint32_t lane) { return ToDecimal(a, lane, to); });
  }
  if (to.kind == TypeKind::kInt64) {
    return EachLane(tile, out, [&](uint32_t lane) { return WholeNumber(a, lane); });
  }
  if (a.type.kind == TypeKind::kInt64) {
    kernels::IntegersToDoubles(a.words, tile.count, out);
    return {};
  }
  return EachLane(tile, out, [&](uint32_t lane) {
    return std::optional(a.type.is_decimal() ? DecimalToDouble(a.DecimalAt(lane)) : a.Double(lane));
  });
}

LaneMask Negate(const ColumnView& a, const Tile& tile, uint64_t* out) {
  if (a.type.is_decimal()) {
    return EachLane(tile, out, [&](uint32_t lane) {
      return std::optional(Decimal{-a.DecimalAt(lane).unscaled});
    });
  }
  kernels::Fill(0, tile.count, out);
  const ColumnView zero{.words = out, .type = a.type};
  return Arithmetic(Opcode::kSubtract, zero, a, tile, out);
}

LaneMask Arithmetic(Opcode opcode, const ColumnView& a, const ColumnView& b, const Tile& tile,
                    uint64_t* out) {
  const kernels::Inputs inputs{a.words, b.words, tile.count};
  if (a.type.is_decimal()) {
    return EachLane(tile, out, [&](uint32_t lane) {
      return CombineDecimals(opcode, a.DecimalAt(lane), b.DecimalAt(lane));
    });
  }
  if (a.type.kind == TypeKind::kDouble) {
    if (opcode != Opcode::kRemainder) return kernels::CombineDoubles(opcode, inputs, out);
    return EachLane(tile, out, [&](uint32_t lane) {
      const double divisor = b.Double(lane);
      return divisor == 0 ? std::nullopt : std::optional(std::fmod(a.Double(lane), divisor));
    });
  }
  if (opcode == Opcode::kAdd || opcode == Opcode::kSubtract) {
    return kernels::AddIntegers(opcode, inputs, out);
  }
  return EachLane(tile, out,
                  [&](uint32_t lane) { return CombineIntegers(opcode, a.Int(lane), b.Int(lane)); });
}

}  // namespace livegrid::operations
