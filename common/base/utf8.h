#pragma once

#include <cstddef>
#include <string_view>

namespace livegrid {

bool IsUtf8(std::string_view text);

// The byte length of the character that `text` starts with; 0 if it is empty or malformed there.
size_t Utf8CharacterSize(std::string_view text);

// The longest start of `text` that has at most `bytes` bytes and does not end inside a character.
std::string_view Utf8Prefix(std::string_view text, size_t bytes);

}  // namespace livegrid
