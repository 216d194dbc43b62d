#pragma once

#include <cstdint>
#include <random>

namespace livegrid {

// From the system, for ids and seeds. Never zero.
inline uint64_t Entropy() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>(1)(device);
}

}  // namespace livegrid
