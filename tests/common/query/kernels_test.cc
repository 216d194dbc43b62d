#include "common/query/kernels.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <array>
#include <cfloat>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <random>

#include "common/query/instruction_set.h"
#include "tests/common/query/targets.h"

namespace livegrid::kernels {
namespace {

using Words = std::array<uint64_t, kTileLanes>;

template <typename T>
bool Holds(Opcode opcode, T a, T b) {
  const std::array answers = {a == b, a != b, (a < b), a <= b, (a > b), a >= b};
  return answers.at(Raw(opcode) - Raw(Opcode::kEqual));
}

class Kernels : public testing::TestWithParam<int64_t> {
 protected:
  Kernels() { hwy::SetSupportedTargetsForTest(GetParam()); }
  ~Kernels() override { hwy::SetSupportedTargetsForTest(0); }

  // Calls `check(inputs)` with lanes drawn from `values`, for counts around each vector's size.
  template <typename T, typename Check>
  static void ForTiles(std::initializer_list<T> values, Check check) {
    std::mt19937 random(1);
    for (const uint32_t count : {1U, 2U, 3U, 7U, 8U, 9U, 63U, 64U, 65U, 511U, kTileLanes}) {
      std::array<Words, 2> sides{};
      for (Words& side : sides) {
        for (uint64_t& word : side) {
          word = std::bit_cast<uint64_t>(values.begin()[random() % values.size()]);
        }
      }
      check(Inputs{sides[0].data(), sides[1].data(), count});
    }
  }

  template <typename T>
  static void ExpectComparisons(LaneMask (*kernel)(Opcode, const Inputs&), const Inputs& in) {
    for (Opcode opcode = Opcode::kEqual; opcode <= Opcode::kGreaterEqual; opcode = Next(opcode)) {
      const LaneMask truth = kernel(opcode, in);
      for (uint32_t i = 0; i < in.count; ++i) {
        ASSERT_EQ(truth.Test(i),
                  Holds(opcode, std::bit_cast<T>(in.a[i]), std::bit_cast<T>(in.b[i])));
      }
    }
  }
};

TEST_P(Kernels, OnIntegersEqualAScalarLoop) {
  using Limits = std::numeric_limits<int64_t>;
  const auto check = [](const Inputs& in) {
    ExpectComparisons<int64_t>(CompareIntegers, in);
    Words sums{};
    Words differences{};
    Words doubles{};
    Words filled{};
    const LaneMask too_high = AddIntegers(Opcode::kAdd, in, sums.data());
    const LaneMask too_low = AddIntegers(Opcode::kSubtract, in, differences.data());
    IntegersToDoubles(in.a, in.count, doubles.data());
    Fill(*in.a, in.count, filled.data());
    for (uint32_t i = 0; i < in.count; ++i) {
      const auto a = static_cast<int64_t>(in.a[i]);
      const auto b = static_cast<int64_t>(in.b[i]);
      int64_t result = 0;
      ASSERT_EQ(too_high.Test(i), __builtin_add_overflow(a, b, &result));
      ASSERT_EQ(static_cast<int64_t>(sums[i]), result);
      ASSERT_EQ(too_low.Test(i), __builtin_sub_overflow(a, b, &result));
      ASSERT_EQ(static_cast<int64_t>(differences[i]), result);
      ASSERT_EQ(std::bit_cast<double>(doubles[i]), static_cast<double>(a));
      ASSERT_EQ(filled[i], *in.a);
    }
  };
  ForTiles<int64_t>({0, 1, -1, 1LL << 31, 1LL << 32, (1LL << 53) + 1, -(1LL << 62) - 513,
                     Limits::max(), Limits::min()},
                    check);
}

TEST_P(Kernels, OnDoublesEqualAScalarLoop) {
  ForTiles({0.0, 1.0, -1.0, 0.1, 3.0, DBL_MAX, -DBL_MAX, DBL_TRUE_MIN}, [](const Inputs& in) {
    ExpectComparisons<double>(CompareDoubles, in);
    for (Opcode opcode = Opcode::kAdd; opcode <= Opcode::kDivide; opcode = Next(opcode)) {
      Words out{};
      const LaneMask faults = CombineDoubles(opcode, in, out.data());
      for (uint32_t i = 0; i < in.count; ++i) {
        const auto a = std::bit_cast<double>(in.a[i]);
        const auto b = std::bit_cast<double>(in.b[i]);
        const double result =
            std::array{a + b, a - b, a * b, a / b}.at(Raw(opcode) - Raw(Opcode::kAdd));
        ASSERT_EQ(faults.Test(i), !std::isfinite(result));
        if (faults.Test(i)) continue;
        ASSERT_EQ(out[i], result == 0 ? 0 : std::bit_cast<uint64_t>(result));
      }
    }
  });
}

TEST(InstructionSet, IsTheBestOneUnlessThePortableOneIsAskedFor) {
  const char* const asked = std::getenv("LG_PORTABLE");
  const bool portable = asked != nullptr && std::string_view(asked) == "true";
  const std::string_view used = InstructionSet();
  EXPECT_EQ(used, hwy::TargetName(portable ? HWY_STATIC_TARGET : Targets().front()));
}

INSTANTIATE_TEST_SUITE_P(EveryInstructionSet, Kernels, testing::ValuesIn(Targets()));

}  // namespace
}  // namespace livegrid::kernels
