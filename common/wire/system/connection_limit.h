#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>

namespace livegrid {

// How many connections one of a process's two ports may hold.
struct ConnectionLimit {
  // While the other port has `others`.
  size_t Beside(size_t others) const { return std::min(own, shared - std::min(shared, others)); }

  size_t own = 0;
  size_t shared = std::numeric_limits<size_t>::max();  // Of both, since each takes an open file.
};

}  // namespace livegrid
