#pragma once

#include <hwy/targets.h>

#include <cstdint>
#include <vector>

namespace livegrid {

// The instruction sets that this CPU can run, the best first.
// Asking Highway for them makes it choose the best, even a disabled one, until it is reset.
inline std::vector<int64_t> Targets() {
  std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  hwy::SetSupportedTargetsForTest(0);
  return targets;
}

}  // namespace livegrid
