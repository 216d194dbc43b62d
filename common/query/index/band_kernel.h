// The sieve's inner loop, on the best vector instructions that the CPU has.
#pragma once

#include <cstddef>
#include <cstdint>

namespace livegrid::kernels {

// Queries lie in blocks of this many, each value of a block being that many floats in a row.
inline constexpr size_t kBandBlock = 8;

// A block has the low bound, the high bound, and for each term its weight and the weight's slack.
constexpr size_t BandBlockValues(size_t terms) { return 2 + (2 * terms); }

struct BandInputs {
  size_t terms = 0;
  const float* blocks = nullptr;
  size_t block_count = 0;
  const float* rows = nullptr;  // For each row and term, the value and its absolute value.
  size_t row_count = 0;
};

// Writes for each row, `stride` bytes apart, a bit for each query: 0 if the weighted sum is beyond
// a bound by more than the sum of the slacks, so 1 if any of it is NaN.
void TestBand(const BandInputs& in, uint8_t* out, size_t stride);

}  // namespace livegrid::kernels
