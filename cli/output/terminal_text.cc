#include "cli/output/terminal_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <cwchar>

#include "common/base/utf8.h"
#include "common/data/value_text.h"

namespace livegrid::cli {
namespace {

struct Character {
  uint32_t code = 0;
  size_t size = 1;
  bool valid = true;
};

Character FirstCharacter(std::string_view text) {
  const auto first = static_cast<uint8_t>(text[0]);
  if (first < 0x80) return {.code = first};
  const size_t size = Utf8CharacterSize(text);
  if (size == 0) return {.code = first, .valid = false};
  uint32_t code = first & (0x7fU >> size);
  for (size_t i = 1; i < size; ++i) code = (code << 6) | (static_cast<uint8_t>(text[i]) & 0x3fU);
  return {.code = code, .size = size};
}

bool IsControl(uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string Escaped(Character character) {
  if (character.code == '\n') return "\\n";
  if (character.code == '\r') return "\\r";
  if (character.code == '\t') return "\\t";
  if (character.size == 1) return fmt::format("\\x{:02x}", character.code);
  return fmt::format("\\u{:04x}", character.code);
}

std::string Escape(std::string_view text, bool keep_lines) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const Character character = FirstCharacter(text);
    if ((character.valid && !IsControl(character.code)) || (keep_lines && text[0] == '\n')) {
      out += text.substr(0, character.size);
    } else {
      out += Escaped(character);
    }
    text.remove_prefix(character.size);
  }
  return out;
}

size_t Cells(Character character) {
  if (character.size == 1) return 1;
  // The C library's tables, whatever locale the user has chosen.
  static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(kUtf8);
  const int cells = wcwidth(static_cast<wchar_t>(character.code));
  uselocale(before);
  return cells < 0 ? 1 : cells;
}

}  // namespace

std::string Printable(std::string_view text) { return Escape(text, /*keep_lines=*/false); }

std::string PrintableLines(std::string_view text) { return Escape(text, /*keep_lines=*/true); }

std::string ShownValue(const Value& value) {
  if (IsNull(value)) return "NULL";
  std::string text;
  AppendValueText(value, text);
  return Printable(text);
}

size_t DisplayWidth(std::string_view printable) {
  size_t width = 0;
  while (!printable.empty()) {
    const Character character = FirstCharacter(printable);
    width += Cells(character);
    printable.remove_prefix(character.size);
  }
  return width;
}

std::string Truncate(std::string_view printable, size_t width) {
  if (DisplayWidth(printable) <= width) return std::string(printable);
  if (width == 0) return "";
  size_t end = 0;
  for (size_t used = 0;;) {
    const Character character = FirstCharacter(printable.substr(end));
    used += Cells(character);
    if (used >= width) break;
    end += character.size;
  }
  return std::string(printable.substr(0, end)) + "…";
}

std::string Pad(std::string_view printable, size_t width, bool align_right) {
  std::string out(printable);
  out.insert(align_right ? 0 : out.size(), width - std::min(width, DisplayWidth(printable)), ' ');
  return out;
}

std::string WithCommas(uint64_t count) {
  std::string text = std::to_string(count);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string Counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", WithCommas(count), noun, count == 1 ? "" : "s");
}

}  // namespace livegrid::cli
