#include "common/query/sql/token_stream.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "common/base/limits.h"
#include "common/query/sql/dialects.h"
#include "common/query/sql/near_miss.h"

namespace livegrid::sql {
namespace {

constexpr auto kReservedWords = std::to_array<std::string_view>(
    {"and",    "as",    "between", "case",   "distinct", "else", "false", "from", "group",
     "having", "ilike", "in",      "is",     "join",     "like", "limit", "not",  "null",
     "on",     "or",    "order",   "select", "then",     "true", "union", "when", "where"});

constexpr auto kOperandWords =
    std::to_array<std::string_view>({"case", "false", "not", "null", "true"});

// These may be names, but an alias without AS would hide what they mean, whatever follows them.
constexpr auto kClauseWords = std::to_array<std::string_view>(
    {"asc", "commit", "desc", "expect", "isnull", "notnull", "offset", "set"});

// These start a join if they lead up to JOIN.
constexpr auto kJoinWords = std::to_array<std::string_view>(
    {"cross", "full", "inner", "left", "natural", "outer", "right"});

// These start something, mostly in other dialects, only if more of it follows.
constexpr auto kLeadingWords = std::to_array<std::string_view>(
    {"at", "collate", "except", "fetch", "filter", "for", "glob", "intersect", "over", "qualify",
     "regexp", "returning", "similar", "using", "window", "with"});

constexpr auto kAfterAlias = std::to_array<std::string_view>(
    {")", ",", ";", "from", "group", "having", "join", "limit", "on", "order", "union", "where"});

bool IsAmong(const Token& token, std::span<const std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return token.Is(word); });
}

bool CanFollowAlias(const Token& token) {
  return token.kind == TokenKind::kEnd || IsAmong(token, kAfterAlias) ||
         IsAmong(token, kClauseWords) || IsAmong(token, kJoinWords) ||
         IsAmong(token, kLeadingWords);
}

// Whether a name that stands where an alias may, without AS, is one.
bool IsAlias(const Token& name, const Token& after) {
  if (IsAmong(name, kClauseWords)) return false;
  if (IsAmong(name, kJoinWords)) {
    return CanFollowAlias(after) && !after.Is("JOIN") && !IsAmong(after, kJoinWords);
  }
  if (CanFollowAlias(after)) return true;
  if (IsAmong(name, kLeadingWords)) return false;
  // The statement is wrong either way, and more likely for a mistyped FROM or WHERE.
  NearMiss keyword(name.text);
  keyword.Consider("FROM");
  keyword.Consider("WHERE");
  return keyword.Hint().empty();
}

std::string_view NameOfUnclosed(const Token& token) {
  if (token.text.starts_with('/')) return "comment";
  return token.text.starts_with('"') ? "quoted name" : "string";
}

}  // namespace

TokenStream::TokenStream(Source source)
    : source_(source), lexer_(source.text()), next_(lexer_.Next()), last_(next_.text) {}

Token TokenStream::Ahead(int tokens) const {
  Lexer lexer = lexer_;
  Token token = next_;
  for (int i = 0; i < tokens && token.kind != TokenKind::kEnd; ++i) token = lexer.Next();
  return token;
}

Place TokenStream::Since(Place first) const { return status_.ok() ? Between(first, last_) : first; }

Token TokenStream::Take() {
  if (next_.kind == TokenKind::kEnd) return next_;
  last_ = next_.text;
  return std::exchange(next_, lexer_.Next());
}

bool TokenStream::Accept(std::string_view spelling) {
  if (!next_.Is(spelling)) return false;
  Take();
  return true;
}

void TokenStream::Expect(std::string_view spelling) {
  if (Accept(spelling)) return;
  const bool is_keyword = spelling.size() > 1;
  FailExpecting(is_keyword ? std::string(spelling) : fmt::format("\"{}\"", spelling), {spelling});
}

bool TokenStream::AcceptPair(std::string_view first, std::string_view second) {
  return next_.Is(first) && Ahead(1).Is(second) && Accept(first) && Accept(second);
}

bool TokenStream::AcceptDistinct() {
  if (Accept("DISTINCT")) return true;
  if (!next_.Is("ALL")) return false;
  // ALL is not reserved, so it is a name unless an operand or a star follows.
  const Token after = Ahead(1);
  const bool is_name = after.kind == TokenKind::kSymbol
                           ? !after.Is("*") && !after.Is("(") && !after.Is("+") && !after.Is("-")
                           : IsAmong(after, kReservedWords) && !IsAmong(after, kOperandWords);
  if (!is_name) Take();
  return false;
}

bool TokenStream::AtName() const {
  return next_.kind == TokenKind::kQuotedName ||
         (next_.kind == TokenKind::kWord && !IsAmong(next_, kReservedWords));
}

Name TokenStream::ExpectName(std::string_view what) {
  if (!AtName()) {
    FailExpecting(what);
    return {.place = next_.text};
  }
  const Token token = Take();
  const bool quoted = token.kind == TokenKind::kQuotedName;
  Name name{quoted ? Unquote(token.text) : std::string(token.text), token.text};
  if (name.text.empty()) {
    Fail(name.place, InvalidArgument("a name cannot be empty"), "an empty string is written ''");
  } else if (name.text.size() > limits::kNameBytes) {
    Fail(name.place, LimitExceeded("a name of {} bytes is over the limit of {} bytes",
                                   name.text.size(), limits::kNameBytes));
  }
  return name;
}

std::vector<Name> TokenStream::ExpectColumnList() {
  std::vector<Name> names;
  Expect("(");
  do {
    names.push_back(ExpectName("a column name"));
  } while (Accept(","));
  Expect(")");
  return names;
}

std::optional<Name> TokenStream::AcceptAlias() {
  if (Accept("AS")) return ExpectName("an alias");
  if (!AtName() || !IsAlias(next_, Ahead(1))) return std::nullopt;
  return ExpectName("an alias");
}

void TokenStream::Fail(Place place, const absl::Status& error, std::string_view hint) {
  if (status_.ok()) status_ = source_.At(place, error, hint);
  next_.kind = TokenKind::kEnd;
}

void TokenStream::FailExpecting(std::string_view what,
                                std::initializer_list<std::string_view> keywords) {
  if (next_.kind == TokenKind::kEnd) {
    Fail(next_.text, InvalidArgument("expected {}, but the statement ends", what));
    return;
  }
  if (next_.kind == TokenKind::kUnclosed) {
    Fail(next_.text, InvalidArgument("this {} is never closed", NameOfUnclosed(next_)));
    return;
  }
  if (const ForeignSyntax* foreign = FindForeignSyntax(next_, Ahead(1))) {
    FailUnsupported(next_.text, foreign->name, foreign->instead);
    return;
  }
  NearMiss keyword(next_.text);
  for (const std::string_view candidate : keywords) keyword.Consider(candidate);
  std::string hint = keyword.Hint();
  if (last_ == "," && (next_.Is(")") || (next_.Is("FROM") && Ahead(1).kind == TokenKind::kWord))) {
    hint = "remove the comma before it";
  } else if (keywords.size() == 0 && IsAmong(next_, kReservedWords)) {
    hint = "this word is reserved; as a name it needs double quotes";
  }
  Fail(next_.text, InvalidArgument("expected {}, but found \"{}\"", what, Excerpt(next_.text)),
       hint);
}

void TokenStream::FailUnsupported(Place place, std::string_view feature, std::string_view instead) {
  Fail(place, InvalidArgument("{} is not supported", feature), instead);
}

void TokenStream::FailSubquery(Place place) {
  FailUnsupported(place, "a subquery", "put it in a view, and read or join that");
}

}  // namespace livegrid::sql
