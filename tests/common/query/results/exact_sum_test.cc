#include "common/query/results/exact_sum.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "tests/simulation/dice.h"

namespace livegrid::results {
namespace {

using test::Dice;

ExactSum SumOf(const std::vector<double>& terms) {
  ExactSum sum;
  for (const double term : terms) sum.Add(term);
  return sum;
}

// Any finite double, with the ends of the range and round numbers more likely than the rest.
double RandomDouble(Dice& dice) {
  const uint64_t exponent = dice.Pick({0, 1, 2046, dice.Below(2047), dice.Between(990, 1060)});
  const uint64_t digits = (dice.Bits() << dice.Pick({0, 0, 30, 51})) << 12 >> 12;
  return std::bit_cast<double>((dice.Bits() << 63) | (exponent << 52) | digits);
}

std::optional<double> IfFinite(double value) {
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

TEST(ExactSum, LosesNothingToCancellation) {
  EXPECT_EQ(SumOf({1e20, 1, -1e20}).ToDouble(), 1);
  EXPECT_EQ(SumOf({1e308, 1e308, 5e-324, -1e308, -1e308}).ToDouble(), 5e-324);
  EXPECT_EQ(SumOf(std::vector(10, 0.1)).ToDouble(), 1);
}

TEST(ExactSum, RoundsOnceAndTiesToEven) {
  EXPECT_EQ(SumOf({0x1p53, 1}).ToDouble(), 0x1p53);
  EXPECT_EQ(SumOf({0x1p53, 3}).ToDouble(), 0x1p53 + 4);
  EXPECT_EQ(SumOf({0x1p53, 1, 1e-300}).ToDouble(), 0x1p53 + 2);
  EXPECT_EQ(SumOf({-0x1p53, -3, 1e-300}).ToDouble(), -0x1p53 - 2);
}

// One addition or division in hardware is correctly rounded, so it is the reference.
TEST(ExactSum, AgreesWithTheHardwareWhateverHasComeAndGone) {
  Dice dice(1);
  for (int round = 0; round < 20'000; ++round) {
    const double a = RandomDouble(dice);
    const double b = RandomDouble(dice);
    const double passing = RandomDouble(dice);
    ASSERT_EQ(SumOf({a, passing, b, -passing}).ToDouble(), IfFinite(a + b)) << a << " + " << b;

    const uint64_t count = 1 + (dice.Bits() >> dice.Between(12, 63));
    ASSERT_EQ(SumOf({passing, a, -passing}).ToDouble(count), a / static_cast<double>(count))
        << a << " / " << count;

    ByteWriter out;
    SumOf({a, passing}).Write(out);
    const Buffer written = out.Finish();
    ByteReader in(written.view());
    ExactSum merged = SumOf({b, -passing});
    ASSERT_TRUE(merged.AddWritten(in));
    ASSERT_EQ(merged.ToDouble(), IfFinite(a + b)) << a << " + " << b;
  }
}

TEST(ExactSum, DividesADecimalAsReadingItsDigitsWould) {
  Dice dice(2);
  for (int round = 0; round < 2000; ++round) {
    const auto digits = static_cast<int64_t>(dice.Bits()) >> dice.Below(60);
    const int scale = dice.Below(39);
    ExactSum sum;
    for (int copy = 0; copy < 3; ++copy) sum.Add(Int128{digits});
    const std::string text = std::to_string(digits) + "e-" + std::to_string(scale);
    ASSERT_EQ(sum.ToDouble(3, scale), std::stod(text)) << text;
  }
}

TEST(ExactSum, IntegersHave38DigitsAndRecoverFromFarBeyond) {
  for (const Int128 most : {kPowersOfTen[38] - 1, 1 - kPowersOfTen[38]}) {
    ExactSum sum;
    sum.Add(most);
    for (int terms = 1; terms < 100; ++terms) {
      EXPECT_EQ(sum.ToInteger().has_value(), terms == 1);
      sum.Add(most);
    }
    for (int terms = 100; terms > 1; --terms) sum.Add(-most);
    EXPECT_TRUE(sum.ToInteger() == most);
    sum.Add(-most);
    EXPECT_TRUE(sum.ToInteger() == 0);
  }
}

TEST(ExactSum, UsesTheHeapOnlyWhileItsTermsAreFarApart) {
  ExactSum sum;
  for (int cents = 1; cents < 100'000'000; cents += 997) sum.Add(cents / 100.0);
  EXPECT_EQ(sum.heap_bytes(), 0);
  sum.Add(std::numeric_limits<double>::max());
  EXPECT_GT(sum.heap_bytes(), 0);
  sum.Add(-std::numeric_limits<double>::max());
  EXPECT_EQ(sum.heap_bytes(), 0);
}

}  // namespace
}  // namespace livegrid::results
