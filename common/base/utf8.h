#pragma once

#include <cstddef>
#include <string_view>

namespace livegrid {

bool IsUtf8(std::string_view text);

// The byte length of the character that `text` starts with; 0 if it is empty or malformed there.
size_t Utf8CharacterSize(std::string_view text);

}  // namespace livegrid
