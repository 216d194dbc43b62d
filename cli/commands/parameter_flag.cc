#include "cli/commands/parameter_flag.h"

#include "common/api/parameters.h"
#include "common/data/number_text.h"
#include "common/data/schema.h"
#include "common/data/value_text.h"
#include "common/query/sql/lexer.h"

namespace livegrid::cli {

absl::StatusOr<Value> ParseParameter(std::string_view text) {
  if (SameName(text, "null")) return Value();
  if (SameName(text, "true") || SameName(text, "false")) return Value(SameName(text, "true"));
  if (ScanNumber(text).has_value()) {
    if (text.find_first_of("eE") != std::string_view::npos) return ParseValue(text, kDoubleType);
    absl::StatusOr<Value> whole = ParseValue(text, kInt64Type);
    const bool has_point = text.find('.') != std::string_view::npos;
    return whole.ok() && !has_point ? std::move(whole) : ParseDecimalAsWritten(text);
  }
  const sql::Token token = sql::Lexer(text).Next();
  const bool quoted = token.kind == sql::TokenKind::kString && token.text.size() == text.size();
  return ParseValue(quoted ? sql::Unquote(text) : std::string(text), kStringType);
}

void DeclareParameters(FlagSet& flags, std::vector<Value>& parameters) {
  flags.Repeated("param", "VALUE",
                 "the value of $1; repeat it for $2 and so on. A number, true, false, null, or "
                 "else text; '42' in single quotes is text too",
                 [&parameters](std::string_view text) -> absl::Status {
                   LG_ASSIGN_OR_RETURN(parameters.emplace_back(), ParseParameter(text));
                   return absl::OkStatus();
                 });
}

}  // namespace livegrid::cli
