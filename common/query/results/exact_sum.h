#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include "common/base/bytes.h"
#include "common/data/decimal.h"

namespace livegrid::results {

// The exact sum of up to 2^63 doubles or 128-bit integers. It is rounded only when it is read, so
// the order of the terms does not matter and subtracting one undoes adding it.
//
// It is a 128-bit integer times a power of two for as long as that is enough, as it is for terms
// within some fifteen orders of magnitude. Otherwise it is a fixed-point number on the heap that
// spans the whole range of doubles.
class ExactSum {
 public:
  // `value` is finite, or has at most 38 digits.
  void Add(double value);
  void Add(Int128 value) { AddScaled(value, 0); }

  // Empty unless the sum is a whole number of at most 38 digits.
  std::optional<Int128> ToInteger() const;
  // The double nearest to the sum / (divisor * 10^scale), ties to even. Empty if it overflows.
  std::optional<double> ToDouble(uint64_t divisor = 1, int scale = 0) const;

  void Write(ByteWriter& out) const;
  // Adds a sum that Write wrote. False if it is malformed.
  bool AddWritten(ByteReader& in);

  size_t heap_bytes() const { return wide_ ? sizeof(Wide) : 0; }

 private:
  // Two's complement, lowest word first, in units of the smallest double.
  using Wide = std::array<uint64_t, 35>;

  // Adds mantissa * 2^exponent.
  void AddScaled(Int128 mantissa, int exponent) {
    Int128 sum = 0;
    if (exponent == exponent_ && !wide_ && !__builtin_add_overflow(mantissa_, mantissa, &sum)) {
      mantissa_ = sum;
    } else {
      AddUnaligned(mantissa, exponent);
    }
  }
  void AddUnaligned(Int128 mantissa, int exponent);
  void AddWide(const Wide& term);
  static Wide Widen(Int128 mantissa, int exponent);

  Int128 mantissa_ = 0;
  int32_t exponent_ = 0;
  std::unique_ptr<Wide> wide_;  // If set, it is the sum. Only while the sum needs over 126 bits.
};

}  // namespace livegrid::results
