#pragma once

#include <string>
#include <string_view>

namespace livegrid::test {

// A decimal of any length, worked digit by digit as on paper. It is the reference for DECIMAL,
// which SQLite lacks, and shares nothing with the code under test.
class LongNumber {
 public:
  // Digits with an optional minus, point and exponent.
  explicit LongNumber(std::string_view text);
  // The shortest number that reads back as `value`.
  static LongNumber Shortest(double value);

  // With exactly scale() digits after the point.
  std::string Text() const;
  int scale() const { return scale_; }
  int digits() const { return static_cast<int>(digits_.size()); }
  bool is_zero() const { return digits_.empty(); }

  // Rounds half away from zero.
  LongNumber AtScale(int scale) const;

  LongNumber operator-() const { return {!negative_, digits_, scale_}; }
  LongNumber operator+(const LongNumber& other) const;
  LongNumber operator*(const LongNumber& other) const;
  LongNumber operator%(const LongNumber& other) const;
  // -1, 0 or 1.
  int Compare(const LongNumber& other) const;

 private:
  LongNumber(bool negative, std::string digits, int scale);

  bool negative_ = false;
  std::string digits_;  // Without a leading zero, so none for zero.
  int scale_ = 0;
};

}  // namespace livegrid::test
