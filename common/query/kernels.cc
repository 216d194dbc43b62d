#include "common/query/kernels.h"

#include <algorithm>
#include <array>
#include <limits>

#include "common/query/instruction_set.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/query/kernels.cc"
// clang-format off
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace livegrid::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Tag = hn::CappedTag<T, 8>;

template <typename T>
HWY_INLINE auto LoadAs(const uint64_t* words) {
  return hn::BitCast(Tag<T>(), hn::LoadU(Tag<uint64_t>(), words));
}

template <typename Vector>
HWY_INLINE void StoreWords(Vector vector, uint64_t* words) {
  hn::StoreU(hn::BitCast(Tag<uint64_t>(), vector), Tag<uint64_t>(), words);
}

// Calls `step(lane, a, b)` for each vector and collects the masks that it returns.
template <typename T, typename Step>
HWY_INLINE LaneMask Collect(const Inputs& in, Step step) {
  const size_t lanes = hn::Lanes(Tag<T>());
  const uint64_t* const a = in.a;
  const uint64_t* const b = in.b;
  LaneMask mask;
  for (size_t first = 0; first < in.count; first += 64) {
    const size_t count = std::min<size_t>(64, in.count - first);
    uint64_t word = 0;
    for (size_t i = 0; i < count; i += lanes) {
      const size_t lane = first + i;
      std::array<uint8_t, 8> bits{};
      hn::StoreMaskBits(Tag<T>(), step(lane, LoadAs<T>(a + lane), LoadAs<T>(b + lane)),
                        bits.data());
      word |= uint64_t{bits[0]} << i;
    }
    mask.words[first / 64] = word;
  }
  return mask;
}

template <typename T>
struct Equal {
  HWY_INLINE auto operator()(size_t /*lane*/, hn::Vec<Tag<T>> a, hn::Vec<Tag<T>> b) const {
    return hn::Eq(a, b);
  }
};

template <typename T>
struct Less {
  HWY_INLINE auto operator()(size_t /*lane*/, hn::Vec<Tag<T>> a, hn::Vec<Tag<T>> b) const {
    return hn::Lt(a, b);
  }
};

// No lane that counts holds NaN, so every comparison follows from these two.
template <typename T>
LaneMask Compare(Opcode opcode, const Inputs& in) {
  const bool equality = opcode == Opcode::kEqual || opcode == Opcode::kNotEqual;
  const bool swapped = opcode == Opcode::kGreater || opcode == Opcode::kLessEqual;
  const bool negated = opcode == Opcode::kNotEqual || opcode == Opcode::kLessEqual ||
                       opcode == Opcode::kGreaterEqual;
  const LaneMask mask = equality
                            ? Collect<T>(in, Equal<T>())
                            : Collect<T>(swapped ? Inputs{in.b, in.a, in.count} : in, Less<T>());
  return negated ? ~mask : mask;
}

template <Opcode kOpcode>
struct IntegerStep {
  uint64_t* out;

  // Signed overflow shows in the sign bit; the unsigned arithmetic wraps.
  HWY_INLINE auto operator()(size_t lane, hn::Vec<Tag<uint64_t>> a,
                             hn::Vec<Tag<uint64_t>> b) const {
    const auto result = kOpcode == Opcode::kAdd ? hn::Add(a, b) : hn::Sub(a, b);
    StoreWords(result, out + lane);
    const auto overflow =
        hn::And(hn::Xor(a, result), hn::Xor(b, kOpcode == Opcode::kAdd ? result : a));
    return hn::TestBit(overflow, hn::Set(Tag<uint64_t>(), uint64_t{1} << 63));
  }
};

template <Opcode kOpcode>
struct DoubleStep {
  uint64_t* out;

  HWY_INLINE auto operator()(size_t lane, hn::Vec<Tag<double>> a, hn::Vec<Tag<double>> b) const {
    if constexpr (kOpcode == Opcode::kAdd) a = hn::Add(a, b);
    if constexpr (kOpcode == Opcode::kSubtract) a = hn::Sub(a, b);
    if constexpr (kOpcode == Opcode::kMultiply) a = hn::Mul(a, b);
    if constexpr (kOpcode == Opcode::kDivide) a = hn::Div(a, b);
    StoreWords(hn::Add(a, hn::Zero(Tag<double>())), out + lane);  // Turns -0.0 into 0.0.
    return hn::Not(hn::Le(hn::Abs(a), hn::Set(Tag<double>(), std::numeric_limits<double>::max())));
  }
};

std::string_view InstructionSet() { return hwy::TargetName(HWY_TARGET); }

void Fill(uint64_t word, uint32_t count, uint64_t* out) {
  const Tag<uint64_t> tag;
  for (size_t i = 0; i < count; i += hn::Lanes(tag)) StoreWords(hn::Set(tag, word), out + i);
}

LaneMask CompareIntegers(Opcode opcode, const Inputs& in) { return Compare<int64_t>(opcode, in); }
LaneMask CompareDoubles(Opcode opcode, const Inputs& in) { return Compare<double>(opcode, in); }

// NOLINTBEGIN(readability-non-const-parameter): the steps write through `out`.
LaneMask AddIntegers(Opcode opcode, const Inputs& in, uint64_t* out) {
  if (opcode == Opcode::kAdd) return Collect<uint64_t>(in, IntegerStep<Opcode::kAdd>{out});
  return Collect<uint64_t>(in, IntegerStep<Opcode::kSubtract>{out});
}

LaneMask CombineDoubles(Opcode opcode, const Inputs& in, uint64_t* out) {
  if (opcode == Opcode::kAdd) return Collect<double>(in, DoubleStep<Opcode::kAdd>{out});
  if (opcode == Opcode::kSubtract) return Collect<double>(in, DoubleStep<Opcode::kSubtract>{out});
  if (opcode == Opcode::kMultiply) return Collect<double>(in, DoubleStep<Opcode::kMultiply>{out});
  return Collect<double>(in, DoubleStep<Opcode::kDivide>{out});
}
// NOLINTEND(readability-non-const-parameter)

void IntegersToDoubles(const uint64_t* in, uint32_t count, uint64_t* out) {
  const Tag<double> tag;
  for (size_t i = 0; i < count; i += hn::Lanes(tag)) {
    StoreWords(hn::ConvertTo(tag, LoadAs<int64_t>(in + i)), out + i);
  }
}

}  // namespace
}  // namespace livegrid::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace livegrid::kernels {

[[maybe_unused]] const bool kIsPortable = LimitInstructionSet();

HWY_EXPORT(InstructionSet);
std::string_view InstructionSet() { return HWY_DYNAMIC_DISPATCH(InstructionSet)(); }

HWY_EXPORT(Fill);
HWY_EXPORT(CompareIntegers);
HWY_EXPORT(CompareDoubles);
HWY_EXPORT(AddIntegers);
HWY_EXPORT(CombineDoubles);
HWY_EXPORT(IntegersToDoubles);

void Fill(uint64_t word, uint32_t count, uint64_t* out) {
  HWY_DYNAMIC_DISPATCH(Fill)(word, count, out);
}
LaneMask CompareIntegers(Opcode opcode, const Inputs& in) {
  return HWY_DYNAMIC_DISPATCH(CompareIntegers)(opcode, in);
}
LaneMask CompareDoubles(Opcode opcode, const Inputs& in) {
  return HWY_DYNAMIC_DISPATCH(CompareDoubles)(opcode, in);
}
LaneMask AddIntegers(Opcode opcode, const Inputs& in, uint64_t* out) {
  return HWY_DYNAMIC_DISPATCH(AddIntegers)(opcode, in, out);
}
LaneMask CombineDoubles(Opcode opcode, const Inputs& in, uint64_t* out) {
  return HWY_DYNAMIC_DISPATCH(CombineDoubles)(opcode, in, out);
}
void IntegersToDoubles(const uint64_t* in, uint32_t count, uint64_t* out) {
  HWY_DYNAMIC_DISPATCH(IntegersToDoubles)(in, count, out);
}

}  // namespace livegrid::kernels
#endif
