#include "cli/shell/completion.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <span>

#include "common/base/limits.h"
#include "common/data/schema.h"
#include "common/query/sql/lexer.h"
#include "common/query/sql/token_stream.h"

namespace livegrid::cli {
namespace {

using sql::Token;
using sql::TokenKind;

constexpr const char* kOpeningWords =
    "alter begin commit create delete describe drop exit explain insert kill quit select show "
    "subscribe update upsert";
constexpr const char* kOtherWords =
    "abs add and as asc avg between bool by bytes case cast ceil coalesce column count date_trunc "
    "decimal desc distance_m distinct double else end epoch_ms exists exp expect extract false "
    "floor from greatest group having if ilike in inner int64 interval into is join json_value key "
    "least left length like limit ln lower max min not null nullif offset on or order outer "
    "partition pow primary replace round select set sqrt starts_with string substr sum table "
    "tables then timestamp to_timestamp trim true ttl upper values version view when where";

std::vector<Token> Tokens(std::string_view text) {
  std::vector<Token> tokens;
  sql::Lexer lexer(text);
  for (Token token = lexer.Next(); token.kind != TokenKind::kEnd; token = lexer.Next()) {
    tokens.push_back(token);
  }
  return tokens;
}

bool PrecedesTable(const Token& token) {
  return token.Is("from") || token.Is("into") || token.Is("update") || token.Is("table") ||
         token.Is("describe") || token.Is("exists") || token.Is("join") || token.Is("view");
}

std::string Spelled(const std::string& name) {
  const Token token = sql::Lexer(name).Next();
  const bool plain = token.kind == TokenKind::kWord && token.text.size() == name.size() &&
                     sql::TokenStream(sql::Source(name)).AtName();
  return plain ? name : sql::QuoteName(name);
}

std::vector<std::string> ColumnsFor(std::span<const Token> statement, Names& names) {
  std::vector<std::string> tables;
  for (size_t i = 1; i < statement.size(); ++i) {
    if (!PrecedesTable(statement[i - 1])) continue;
    const Token& name = statement[i];
    if (name.kind == TokenKind::kWord) tables.emplace_back(name.text);
    if (name.kind == TokenKind::kQuotedName) tables.push_back(sql::Unquote(name.text));
  }
  if (tables.empty()) tables = names.Tables();
  tables.resize(std::min(tables.size(), limits::kCompletedTables));
  std::vector<std::string> columns;
  for (const std::string& table : tables) {
    for (std::string& column : names.Columns(table)) columns.push_back(std::move(column));
  }
  return columns;
}

bool StartsWith(std::string_view name, std::string_view start) {
  return SameName(name.substr(0, start.size()), start);
}

void AddKeywords(const char* words, std::string_view start, std::vector<std::string>& choices) {
  const bool capitals = !start.empty() && absl::ascii_isupper(start.back());
  for (const absl::string_view word : absl::StrSplit(words, ' ')) {
    if (!StartsWith({word.data(), word.size()}, start)) continue;
    choices.push_back(capitals ? absl::AsciiStrToUpper(word) : std::string(word));
  }
}

}  // namespace

std::string Completions::CommonStart() const {
  if (choices.empty()) return "";
  const std::string& first = choices.front();
  size_t size = first.size();
  for (const std::string& choice : choices) {
    while (!StartsWith(choice, std::string_view(first).substr(0, size))) --size;
  }
  while (size > 0 && size < first.size() && (first[size] & 0xc0) == 0x80) --size;
  return first.substr(0, size);
}

Completions CompleteAt(std::string_view before, std::string_view after, Names& names) {
  std::vector<Token> tokens = Tokens(before);
  const auto ends = [](const Token& token) { return token.Is(";"); };
  tokens.erase(tokens.begin(), std::find_if(tokens.rbegin(), tokens.rend(), ends).base());

  Completions completions;
  std::string_view start;
  bool quoted = false;
  if (!tokens.empty() &&
      tokens.back().text.data() + tokens.back().text.size() == before.data() + before.size()) {
    const Token& last = tokens.back();
    quoted = last.kind == TokenKind::kUnclosed && last.text.starts_with('"');
    if (quoted || last.kind == TokenKind::kWord) {
      completions.replaced = last.text.size();
      start = last.text.substr(quoted ? 1 : 0);
      tokens.pop_back();
    } else if (last.kind != TokenKind::kSymbol) {
      return completions;  // Within or right after a string, a comment or a number.
    }
  }

  std::vector<std::string>& choices = completions.choices;
  std::vector<std::string> candidates;
  if (tokens.empty()) {
    if (!quoted) AddKeywords(kOpeningWords, start, choices);
  } else if (PrecedesTable(tokens.back())) {
    candidates = names.Tables();
  } else {
    // With nothing typed, a hundred keywords would bury the columns.
    if (!quoted && !start.empty()) AddKeywords(kOtherWords, start, choices);
    const std::vector<Token> rest = Tokens(after);
    tokens.insert(tokens.end(), rest.begin(), std::ranges::find_if(rest, ends));
    candidates = ColumnsFor(tokens, names);
  }
  for (const std::string& name : candidates) {
    if (StartsWith(name, start)) choices.push_back(Spelled(name));
  }
  std::ranges::sort(choices);
  choices.erase(std::ranges::unique(choices).begin(), choices.end());
  return completions;
}

}  // namespace livegrid::cli
