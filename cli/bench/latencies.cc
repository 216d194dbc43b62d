#include "cli/bench/latencies.h"

#include <cmath>

namespace livegrid::cli::bench {

Duration Latencies::Percentile(double share) const {
  const auto rank = static_cast<uint64_t>(std::ceil(share * size_));
  size_t step = 0;
  for (uint64_t seen = counts_[0]; seen < rank;) seen += counts_[++step];
  const size_t shift = std::max<size_t>(step / kStepsInOctave, 1) - 1;
  const uint64_t next = (step + 1 - (shift * kStepsInOctave)) << shift;
  return std::min(Duration(next - 1), longest_);
}

}  // namespace livegrid::cli::bench
