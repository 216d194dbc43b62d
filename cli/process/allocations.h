#pragma once

#include <cstdint>

namespace livegrid::cli {

// How often the process has allocated memory, its libraries included. Zero under a sanitizer or
// without glibc.
uint64_t AllocationCount();

}  // namespace livegrid::cli
