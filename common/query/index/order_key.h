// Values of any type as numbers, so that one box tree serves them all.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "common/data/column.h"

namespace livegrid {

// Maps a cell to a number such that a < b implies OrderKey(a) <= OrderKey(b). NULL maps like zero.
// Text maps by its first eight bytes.
uint64_t OrderKey(const ColumnView& column, size_t row);
uint64_t OrderKeyOfDouble(double value);
// The lowest and the highest key of any text that starts with `prefix`.
std::pair<uint64_t, uint64_t> OrderKeysOfPrefix(std::string_view prefix);

// A value with that key, to show to a user. Text may be cut within a character.
Value ValueOfOrderKey(uint64_t key, DataType type);

}  // namespace livegrid
