#include "common/data/value_text.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include <array>
#include <charconv>

#include "common/base/limits.h"
#include "common/data/number_text.h"
#include "common/data/timestamp_text.h"

namespace livegrid {
namespace {

void AppendJsonEscape(uint8_t c, std::string& out) {
  constexpr std::string_view kNamed = "\"\\\n\r\t";
  constexpr std::string_view kNames = "\"\\nrt";
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  out += '\\';
  if (const size_t named = kNamed.find(static_cast<char>(c)); named != std::string_view::npos) {
    out += kNames[named];
  } else {
    out += {'u', '0', '0', kHexDigits[c >> 4], kHexDigits[c & 0xf]};
  }
}

// No more of `text` than a message could show, and enough for Excerpt to see that it was cut.
absl::string_view Head(const std::string& text) {
  return absl::string_view(text).substr(0, 4 * (limits::kQuotedCharacters + 1));
}

template <typename T>
std::strong_ordering CompareAs(const Value& a, const Value& b) {
  return std::get<T>(a) <=> std::get<T>(b);
}

}  // namespace

void AppendValueText(const Value& value, std::string& out) {
  if (IsNull(value)) return;
  std::array<char, kNumberTextBytes> text;
  const auto append_to = [&](const char* end) { out.append(text.data(), end - text.data()); };
  switch (TypeOf(value).kind) {
    case TypeKind::kBool:
      out += std::get<bool>(value) ? "true" : "false";
      break;
    case TypeKind::kInt64:
      append_to(std::to_chars(text.begin(), text.end(), std::get<int64_t>(value)).ptr);
      break;
    case TypeKind::kDouble:
      append_to(WriteDouble(std::get<double>(value), text.data()));
      break;
    case TypeKind::kDecimal:
      append_to(WriteDecimal(std::get<Decimal>(value), text.data()));
      break;
    case TypeKind::kString:
      out += std::get<std::string>(value);
      break;
    case TypeKind::kBytes:
      out += absl::Base64Escape(std::get<Bytes>(value).bytes);
      break;
    case TypeKind::kTimestamp:
      AppendTimestamp(std::get<Timestamp>(value), out);
      break;
  }
}

void AppendValueJson(const Value& value, std::string& out) {
  if (IsNull(value)) {
    out += "null";
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    AppendJsonString(*text, out);
  } else if (std::holds_alternative<Bytes>(value) || std::holds_alternative<Timestamp>(value)) {
    out += '"';
    AppendValueText(value, out);
    out += '"';
  } else {
    AppendValueText(value, out);
  }
}

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  size_t copied = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto c = static_cast<uint8_t>(text[i]);
    // JSON allows DEL and U+0080 to U+009F, but a terminal that shows the line would obey them.
    const bool c1_control =
        c == 0xc2 && i + 1 < text.size() && (static_cast<uint8_t>(text[i + 1]) & 0xe0) == 0x80;
    if (c >= 0x20 && c != '"' && c != '\\' && c != 0x7f && !c1_control) [[likely]] {
      continue;
    }
    out += text.substr(copied, i - copied);
    if (c1_control) ++i;
    AppendJsonEscape(static_cast<uint8_t>(text[i]), out);
    copied = i + 1;
  }
  out += text.substr(copied);
  out += '"';
}

std::string QuoteValue(const Value& value) {
  if (IsNull(value)) return "NULL";
  if (const auto* truth = std::get_if<bool>(&value)) return *truth ? "TRUE" : "FALSE";
  if (const auto* text = std::get_if<std::string>(&value)) {
    return Excerpt("'" + absl::StrReplaceAll(Head(*text), {{"'", "''"}}) + "'");
  }
  if (const auto* bytes = std::get_if<Bytes>(&value)) {
    return Excerpt("x'" + absl::BytesToHexString(Head(bytes->bytes)) + "'");
  }
  std::string text;
  AppendValueText(value, text);
  return std::holds_alternative<Timestamp>(value) ? "'" + text + "'" : text;
}

std::strong_ordering CompareValues(const Value& a, const Value& b) {
  if (IsNull(a) || IsNull(b)) return static_cast<int>(IsNull(a)) <=> static_cast<int>(IsNull(b));
  switch (TypeOf(a).kind) {
    case TypeKind::kBool:
      return CompareAs<bool>(a, b);
    case TypeKind::kInt64:
      return CompareAs<int64_t>(a, b);
    case TypeKind::kDouble:
      return std::strong_order(std::get<double>(a) + 0.0, std::get<double>(b) + 0.0);
    case TypeKind::kDecimal:
      return CompareDecimals(std::get<Decimal>(a), std::get<Decimal>(b));
    case TypeKind::kString:
      return CompareAs<std::string>(a, b);
    case TypeKind::kBytes:
      return std::get<Bytes>(a).bytes <=> std::get<Bytes>(b).bytes;
    case TypeKind::kTimestamp:
      return std::get<Timestamp>(a).nanos <=> std::get<Timestamp>(b).nanos;
  }
  Panic("a value has no valid type");
}

}  // namespace livegrid
