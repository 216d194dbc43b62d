// Text by characters. All of it is valid UTF-8.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace livegrid::unicode {

// `text` is not empty.
std::string_view FirstCharacter(std::string_view text);
std::string_view LastCharacter(std::string_view text);

size_t Length(std::string_view text);
// The bytes that the first `characters` take; all of them if there are fewer.
size_t BytesOf(std::string_view text, size_t characters);

// Each maps one character to one, the same in every language. Text that differs only in case is
// equal once folded.
void AppendLower(std::string_view text, std::string& out);
void AppendUpper(std::string_view text, std::string& out);
void AppendFolded(std::string_view text, std::string& out);

}  // namespace livegrid::unicode
