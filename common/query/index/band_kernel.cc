#include "common/query/index/band_kernel.h"

#include <array>

#include "common/query/index/bands.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/query/index/band_kernel.cc"
// clang-format off
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace livegrid::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <size_t kTerms>
HWY_INLINE uint8_t TestBlock(const float* block, const float* row) {
  const hn::CappedTag<float, kBandBlock> tag;
  uint32_t outside = 0;
  for (size_t i = 0; i < kBandBlock; i += hn::Lanes(tag)) {
    const float* values = block + i;
    auto sum = hn::Mul(hn::LoadU(tag, values + (2 * kBandBlock)), hn::Set(tag, row[0]));
    auto slack = hn::Mul(hn::LoadU(tag, values + (3 * kBandBlock)), hn::Set(tag, row[1]));
    HWY_UNROLL(8)
    for (size_t at = 2; at < 2 * kTerms; at += 2) {
      const float* weight = values + ((2 + at) * kBandBlock);
      sum = hn::MulAdd(hn::LoadU(tag, weight), hn::Set(tag, row[at]), sum);
      slack = hn::MulAdd(hn::LoadU(tag, weight + kBandBlock), hn::Set(tag, row[at + 1]), slack);
    }
    const auto below = hn::Lt(hn::Add(sum, slack), hn::LoadU(tag, values));
    const auto above = hn::Lt(hn::LoadU(tag, values + kBandBlock), hn::Sub(sum, slack));
    std::array<uint8_t, 8> bits{};
    hn::StoreMaskBits(tag, hn::Or(below, above), bits.data());
    outside |= uint32_t{bits[0]} << i;
  }
  return static_cast<uint8_t>(~outside);
}

// A block stays in registers while the rows pass it.
template <size_t kTerms>
HWY_NOINLINE void TestBlocks(const float* HWY_RESTRICT blocks, size_t block_count,
                             const float* HWY_RESTRICT rows, size_t row_count,
                             uint8_t* HWY_RESTRICT out, size_t stride) {
  for (size_t block = 0; block < block_count; ++block) {
    const float* values = blocks + (block * BandBlockValues(kTerms) * kBandBlock);
    for (size_t row = 0; row < row_count; ++row) {
      out[(row * stride) + block] = TestBlock<kTerms>(values, rows + (row * 2 * kTerms));
    }
  }
}

void TestBand(const BandInputs& in, uint8_t* out, size_t stride) {
  static constexpr std::array kByTerms = {TestBlocks<1>, TestBlocks<2>, TestBlocks<3>,
                                          TestBlocks<4>, TestBlocks<5>, TestBlocks<6>,
                                          TestBlocks<7>, TestBlocks<8>};
  static_assert(kByTerms.size() == Band::kMaxTerms);
  kByTerms[in.terms - 1](in.blocks, in.block_count, in.rows, in.row_count, out, stride);
}

}  // namespace
}  // namespace livegrid::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace livegrid::kernels {

HWY_EXPORT(TestBand);

void TestBand(const BandInputs& in, uint8_t* out, size_t stride) {
  HWY_DYNAMIC_DISPATCH(TestBand)(in, out, stride);
}

}  // namespace livegrid::kernels
#endif
