#include "common/query/instruction_set.h"

#include <hwy/targets.h>

#include <cstdlib>

namespace livegrid::kernels {

// Not LIVEGRID_PORTABLE: those variables are flags, which a child process does not inherit.
bool LimitInstructionSet() {
  const char* const portable = std::getenv("LG_PORTABLE");
  if (portable == nullptr || std::string_view(portable) != "true") return false;
  hwy::DisableTargets(~HWY_STATIC_TARGET);
  return true;
}

}  // namespace livegrid::kernels
