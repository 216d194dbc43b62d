#include "common/query/sql/lexer.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>

#include "common/data/schema.h"

namespace livegrid::sql {
namespace {

constexpr std::string_view kSymbols = "(),;.*+-/%=<>[]~";
constexpr std::array<std::string_view, 10> kPairedSymbols = {
    "<=", ">=", "<>", "!=", "==", "||", "::", "!~", "->", "~*"};

bool IsDigit(char c) { return absl::ascii_isdigit(c); }
bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_' || (c & 0x80) != 0; }

char At(std::string_view text, size_t i) { return i < text.size() ? text[i] : '\0'; }

size_t EndOfRun(std::string_view text, size_t from, bool (*belongs)(char)) {
  while (belongs(At(text, from))) ++from;
  return from;
}

}  // namespace

bool Token::Is(std::string_view spelling) const {
  if (text.size() != spelling.size()) return false;
  return kind == TokenKind::kSymbol ? text == spelling
                                    : kind == TokenKind::kWord && SameName(text, spelling);
}

Token Lexer::Next() {
  const Place after_last = rest_.substr(0, 0);
  SkipBlanksAndComments();
  if (rest_.empty()) {
    rest_ = after_last;
    return {TokenKind::kEnd, after_last};
  }
  const char first = rest_.front();
  const char second = At(rest_, 1);
  if (IsDigit(first) || (first == '.' && IsDigit(second))) return TakeNumber();
  if (first == '\'') return TakeQuoted(TokenKind::kString, 0);
  if (first == '"') return TakeQuoted(TokenKind::kQuotedName, 0);
  if ((first == 'x' || first == 'X') && second == '\'') return TakeQuoted(TokenKind::kBytes, 1);
  if (IsWordCharacter(first)) return Take(TokenKind::kWord, EndOfRun(rest_, 0, IsWordCharacter));
  if (first == '$' && IsDigit(second)) {
    return Take(TokenKind::kParameter, EndOfRun(rest_, 1, IsDigit));
  }
  if (rest_.starts_with("/*")) return Take(TokenKind::kUnclosed, rest_.size());
  if (std::ranges::find(kPairedSymbols, rest_.substr(0, 2)) != kPairedSymbols.end()) {
    return Take(TokenKind::kSymbol, 2);
  }
  const bool is_symbol = kSymbols.find(first) != std::string_view::npos;
  return Take(is_symbol ? TokenKind::kSymbol : TokenKind::kStray, 1);
}

void Lexer::SkipBlanksAndComments() {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  while (!rest_.empty()) {
    if (absl::ascii_isspace(rest_.front())) {
      rest_.remove_prefix(1);
    } else if (rest_.starts_with(kByteOrderMark)) {
      rest_.remove_prefix(kByteOrderMark.size());
    } else if (rest_.starts_with("--")) {
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    } else if (rest_.starts_with("/*")) {
      const size_t closing = rest_.find("*/", 2);
      if (closing == std::string_view::npos) return;
      rest_.remove_prefix(closing + 2);
    } else {
      return;
    }
  }
}

Token Lexer::Take(TokenKind kind, size_t size) {
  const Token token{kind, rest_.substr(0, size)};
  rest_.remove_prefix(size);
  return token;
}

Token Lexer::TakeQuoted(TokenKind kind, size_t opening) {
  const char quote = rest_[opening];
  size_t closing = rest_.find(quote, opening + 1);
  while (closing != std::string_view::npos && At(rest_, closing + 1) == quote) {
    closing = rest_.find(quote, closing + 2);
  }
  if (closing == std::string_view::npos) return Take(TokenKind::kUnclosed, rest_.size());
  return Take(kind, closing + 1);
}

Token Lexer::TakeNumber() {
  size_t end = EndOfRun(rest_, 0, IsDigit);
  if (At(rest_, end) == '.') end = EndOfRun(rest_, end + 1, IsDigit);
  if (absl::ascii_tolower(At(rest_, end)) == 'e') {
    const size_t digits = end + (At(rest_, end + 1) == '+' || At(rest_, end + 1) == '-' ? 2 : 1);
    if (IsDigit(At(rest_, digits))) end = EndOfRun(rest_, digits, IsDigit);
  }
  // Read as a number and an alias, 0x1f or 10k would give a wrong answer in silence.
  const size_t end_of_word = EndOfRun(rest_, end, IsWordCharacter);
  return Take(end_of_word == end ? TokenKind::kNumber : TokenKind::kStray, end_of_word);
}

std::string Unquote(std::string_view quoted) {
  const char quote = quoted.front();
  std::string_view rest = quoted.substr(1, quoted.size() - 2);
  std::string text;
  for (size_t at = rest.find(quote); at != std::string_view::npos; at = rest.find(quote)) {
    text += rest.substr(0, at + 1);
    rest.remove_prefix(at + 2);
  }
  text += rest;
  return text;
}

std::string QuoteName(std::string_view name) {
  return '"' + absl::StrReplaceAll({name.data(), name.size()}, {{"\"", "\"\""}}) + '"';
}

}  // namespace livegrid::sql
