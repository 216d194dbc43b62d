#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <vector>

namespace livegrid::test {

// Seeded choices. Unlike the standard distributions, they are the same with every C++ library.
class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}

  uint64_t Bits() { return random_(); }
  int Below(size_t bound) { return static_cast<int>(random_() % bound); }
  int Between(int low, int high) { return low + Below(high - low + 1); }
  bool OneIn(size_t times) { return Below(times) == 0; }

  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }
  template <typename T>
  const T& Pick(const std::vector<T>& choices) {
    return choices[Below(choices.size())];
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace livegrid::test
