#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "common/query/results/memory_meter.h"

namespace livegrid::results {

// The first eight bytes of a sort key, padded with zeros, as a number of the same order. A word
// must be readable at the start of `key`, here and wherever a sort key is passed.
inline uint64_t PrefixOf(std::string_view key) {
  uint64_t word = 0;
  std::memcpy(&word, key.data(), sizeof word);
  word = __builtin_bswap64(word);
  return key.size() >= sizeof word ? word : word & ~(~uint64_t{0} >> (8 * key.size()));
}

// Where a range of sort keys starts. It need not be a row's key.
class KeyBound {
 public:
  KeyBound(std::string_view key, MemoryMeter& meter)
      : prefix_(PrefixOf(key)), key_(key, Metered<char>(meter)) {}

  uint64_t prefix() const { return prefix_; }
  // Whether `key` is not before the bound.
  bool Admits(std::string_view key) const {
    const uint64_t prefix = PrefixOf(key);
    return prefix != prefix_ ? prefix > prefix_ : key >= key_;
  }

 private:
  uint64_t prefix_;
  MeteredString key_;
};

}  // namespace livegrid::results
