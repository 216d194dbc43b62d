#include "cli/output/csv_text.h"

#include <algorithm>

#include "common/data/number_text.h"
#include "common/data/value_text.h"

namespace livegrid::cli {
namespace {

bool NeedsGuard(std::string_view text) {
  constexpr std::string_view kFormulaStarts = "=+-@\t\r";
  text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
  return text.size() > 1 && kFormulaStarts.find(text[0]) != std::string_view::npos &&
         !ScanNumber(text).has_value();
}

// Any of the separators that a reader might detect, not only the comma.
bool NeedsQuotes(std::string_view text) {
  return text.empty() || text.front() == ' ' || text.back() == ' ' ||
         text.find_first_of("\",;|\t\r\n") != std::string_view::npos;
}

void AppendText(std::string_view text, std::string& out) {
  const bool guard = NeedsGuard(text);
  if (!guard && !NeedsQuotes(text)) {
    out += text;
    return;
  }
  out += guard ? "\"'" : "\"";
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

}  // namespace

void AppendCsvLine(std::span<const Value> values, std::string& out) {
  for (const Value& value : values) {
    if (&value != values.data()) out += ',';
    if (const auto* text = std::get_if<std::string>(&value)) {
      AppendText(*text, out);
    } else if (std::holds_alternative<Bytes>(value)) {
      std::string base64;
      AppendValueText(value, base64);
      AppendText(base64, out);
    } else {
      AppendValueText(value, out);
    }
  }
  out += '\n';
}

std::string_view WithoutFormulaGuard(std::string_view text) {
  return text.starts_with('\'') && NeedsGuard(text) ? text.substr(1) : text;
}

}  // namespace livegrid::cli
