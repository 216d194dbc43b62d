#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <vector>

#include "common/query/index/bands.h"
#include "common/query/index/subject.h"

namespace livegrid {

// Proposes pairs of a row and a member of a shape that no anchor narrows, by trying them all.
//
// It estimates the shape's bands in single precision, eight members at a time, with a bound on the
// error. A pair is dropped only if it misses by more than that bound, so what passes includes every
// match. A number too large or too small for the bound to hold becomes NaN, and passes.
class Sieve {
 public:
  // It tries this many pairs in the time that verifying one takes.
  static constexpr size_t kPairsPerVerified = 32;

  // The bands are the shape's, and not empty. Starts with all its members.
  Sieve(const Shape& shape, const Bands& bands);

  // These follow the shape's Add and SwapRemove.
  void Add(const Shape& shape);
  void SwapRemove(uint32_t member);

  // For rows [first, first + count), at most a tile.
  void Prepare(const Changes& changes, uint32_t first, uint32_t count, Evaluator& evaluator);
  // Appends, in order, the pairs that either image of the prepared rows [first, end) may make true.
  void Propose(uint32_t first, uint32_t end, std::vector<uint32_t>& rows,
               std::vector<uint32_t>& members);

 private:
  struct Screen {
    float& At(uint32_t member, size_t value);

    Band band;
    std::vector<float> blocks;  // As the kernel reads them.
    std::vector<float> rows;    // Likewise, with the images of a row side by side.
  };

  double RowFactor(const Factors& factors, Image image, uint32_t index) const;
  void Test(const Screen& screen, uint32_t first, uint32_t end, std::vector<uint64_t>& out) const;
  size_t words() const { return (size_t{size_} + 63) / 64; }

  std::vector<std::vector<Screen>> branches_;
  absl::flat_hash_map<Term, Subject> subjects_;
  uint32_t size_ = 0;

  uint32_t first_ = 0;
  uint32_t images_ = 1;
  // A bit for each image and member: within some branch, this branch, this band.
  std::vector<uint64_t> in_any_;
  std::vector<uint64_t> in_branch_;
  std::vector<uint64_t> in_band_;
};

}  // namespace livegrid
