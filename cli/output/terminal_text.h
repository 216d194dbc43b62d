// Users' text on a terminal: it must not move the cursor or reorder its neighbours, and its width
// is not its length.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/data/value.h"

namespace livegrid::cli {

// Valid UTF-8 in which control and direction characters are spelled out: \n, \x1b, \u202e.
std::string Printable(std::string_view text);
// The same, but line ends stay.
std::string PrintableLines(std::string_view text);
// Printable, and "NULL" for NULL.
std::string ShownValue(const Value& value);

// The cells that printable text takes: two for most CJK and emoji, none for a combining mark.
size_t DisplayWidth(std::string_view printable);
// At most `width` cells, ending in an ellipsis if any were cut.
std::string Truncate(std::string_view printable, size_t width);
// At least `width` cells.
std::string Pad(std::string_view printable, size_t width, bool align_right);

// "1,234,567".
std::string WithCommas(uint64_t count);
// "1 row", "1,200 rows".
std::string Counted(uint64_t count, std::string_view noun);

}  // namespace livegrid::cli
