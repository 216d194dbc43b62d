#pragma once

#include <unistd.h>

#include <cstdint>
#include <fstream>

namespace livegrid {

// Of this process.
inline uint64_t ResidentBytes() {
  uint64_t mapped_pages = 0;
  uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
}

}  // namespace livegrid
