#include "common/base/utf8.h"

#include <simdjson.h>

#include <bit>

namespace livegrid {

bool IsUtf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

size_t Utf8CharacterSize(std::string_view text) {
  if (text.empty()) return 0;
  const auto size = static_cast<size_t>(std::countl_one(static_cast<unsigned char>(text[0])));
  if (size == 0) return 1;
  return size <= text.size() && IsUtf8(text.substr(0, size)) ? size : 0;
}

std::string_view Utf8Prefix(std::string_view text, size_t bytes) {
  while (bytes > 0 && bytes < text.size() && (text[bytes] & 0xc0) == 0x80) --bytes;
  return text.substr(0, bytes);
}

}  // namespace livegrid
