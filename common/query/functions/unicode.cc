#include "common/query/functions/unicode.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <bit>
#include <cstdint>

namespace livegrid::unicode {
namespace {

bool IsFirstByte(char byte) { return (byte & 0xc0) != 0x80; }

// `character` has several bytes.
UChar32 Decode(std::string_view character) {
  UChar32 code = character.front() & (0x7f >> character.size());
  for (const char byte : character.substr(1)) code = (code << 6) | (byte & 0x3f);
  return code;
}

void Encode(UChar32 code, std::string& out) {
  const int following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const int lead = following == 0 ? 0 : 0xff80 >> following;
  out += static_cast<char>(lead | (code >> (6 * following)));
  for (int i = following - 1; i >= 0; --i) {
    out += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3f));
  }
}

// The ASCII letters from `a` on change their case; `map` is for what is not ASCII.
template <typename Map>
void AppendMapped(std::string_view text, char a, Map map, std::string& out) {
  while (!text.empty()) {
    const char byte = text.front();
    if ((byte & 0x80) == 0) [[likely]] {
      out += static_cast<char>(byte >= a && byte < a + 26 ? byte ^ 0x20 : byte);
      text.remove_prefix(1);
    } else {
      const std::string_view character = FirstCharacter(text);
      Encode(map(Decode(character)), out);
      text.remove_prefix(character.size());
    }
  }
}

}  // namespace

std::string_view FirstCharacter(std::string_view text) {
  return text.substr(0, std::max(1, std::countl_one(static_cast<uint8_t>(text.front()))));
}

std::string_view LastCharacter(std::string_view text) {
  size_t start = text.size() - 1;
  while (start > 0 && !IsFirstByte(text[start])) --start;
  return text.substr(start);
}

size_t Length(std::string_view text) { return std::ranges::count_if(text, IsFirstByte); }

size_t BytesOf(std::string_view text, size_t characters) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (IsFirstByte(text[i]) && characters-- == 0) return i;
  }
  return text.size();
}

void AppendLower(std::string_view text, std::string& out) {
  AppendMapped(text, 'A', u_tolower, out);
}

void AppendUpper(std::string_view text, std::string& out) {
  AppendMapped(text, 'a', u_toupper, out);
}

void AppendFolded(std::string_view text, std::string& out) {
  AppendMapped(text, 'A', [](UChar32 code) { return u_foldCase(code, U_FOLD_CASE_DEFAULT); }, out);
}

}  // namespace livegrid::unicode
