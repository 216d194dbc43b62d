// Random numbers that cost a benchmark's client next to nothing, and are the same everywhere.
#pragma once

#include <bit>
#include <cstdint>
#include <random>

#include "common/data/value.h"

namespace livegrid::cli::bench {

// Spends some of a random word on a number below `bound`, and leaves the rest in it.
inline uint32_t Draw(uint64_t& word, uint32_t bound) {
  const auto product = static_cast<Int128>(word) * bound;
  word = static_cast<uint64_t>(product);
  return static_cast<uint32_t>(product >> 64);
}

// A number n below `bound`, with a chance in proportion to 1 / (n + 1): Zipf's law with s = 1.
inline uint32_t DrawZipf(std::mt19937_64& random, uint32_t bound) {
  // Each octave is tried equally often, which is right for its first rank. Thinning out the others
  // makes it exact.
  while (true) {
    uint64_t word = random();
    const uint32_t first = uint32_t{1} << Draw(word, std::bit_width(bound));
    const uint32_t rank = first + Draw(word, first);
    if (rank <= bound && Draw(word, rank) < first) return rank - 1;
  }
}

}  // namespace livegrid::cli::bench
