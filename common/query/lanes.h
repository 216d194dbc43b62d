// The evaluator works on a tile of lanes at a time, each lane a pair of a row and a query.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace livegrid {

// Small enough that a program's intermediate results stay in the first-level cache.
inline constexpr uint32_t kTileLanes = 512;

// A bit for each lane.
struct LaneMask {
  std::array<uint64_t, kTileLanes / 64> words{};

  static LaneMask First(size_t count) {
    LaneMask mask;
    for (size_t i = 0; i < count / 64; ++i) mask.words[i] = ~uint64_t{0};
    if (count % 64 != 0) mask.words[count / 64] = (uint64_t{1} << (count % 64)) - 1;
    return mask;
  }

  bool Test(size_t lane) const { return ((words[lane / 64] >> (lane % 64)) & 1) != 0; }
  void Set(size_t lane, bool on = true) { words[lane / 64] |= uint64_t{on} << (lane % 64); }
  bool Any() const {
    uint64_t bits = 0;
    for (const uint64_t word : words) bits |= word;
    return bits != 0;
  }

  template <typename Visit>
  void ForEach(Visit visit) const {
    for (uint32_t i = 0; i < words.size(); ++i) {
      for (uint64_t bits = words[i]; bits != 0; bits &= bits - 1) {
        visit((i * 64) + static_cast<uint32_t>(std::countr_zero(bits)));
      }
    }
  }

  friend LaneMask operator&(LaneMask a, const LaneMask& b) {
    for (size_t i = 0; i < a.words.size(); ++i) a.words[i] &= b.words[i];
    return a;
  }
  friend LaneMask operator|(LaneMask a, const LaneMask& b) {
    for (size_t i = 0; i < a.words.size(); ++i) a.words[i] |= b.words[i];
    return a;
  }
  friend LaneMask operator~(LaneMask a) {
    for (uint64_t& word : a.words) word = ~word;
    return a;
  }
};

// Which row of a set of columns each lane reads.
struct Lanes {
  const uint32_t* rows = nullptr;  // If null, the lanes read `first`, `first + step`, ...
  uint32_t first = 0;
  uint32_t step = 1;

  static Lanes From(uint32_t first) { return {.first = first}; }
  static Lanes Repeat(uint32_t row) { return {.first = row, .step = 0}; }
  static Lanes Pick(const uint32_t* rows) { return {.rows = rows}; }

  uint32_t operator[](uint32_t lane) const {
    return rows != nullptr ? rows[lane] : first + (lane * step);
  }
};

}  // namespace livegrid
