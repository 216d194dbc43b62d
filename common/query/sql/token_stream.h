#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "common/base/status.h"
#include "common/query/sql/ast.h"
#include "common/query/sql/lexer.h"
#include "common/query/sql/source.h"

namespace livegrid::sql {

// The parsers' view of a statement. It keeps the first error and from then on is at its end, so a
// parser reads like the grammar and its caller checks status() once.
class TokenStream {
 public:
  explicit TokenStream(Source source);

  const absl::Status& status() const { return status_; }

  const Token& next() const { return next_; }
  // The token that many past the next one.
  Token Ahead(int tokens) const;
  // From `first` to the last token taken.
  Place Since(Place first) const;

  Token Take();
  // These take a keyword or a symbol. Accept says whether it was there; Expect fails if it is not.
  bool Accept(std::string_view spelling);
  void Expect(std::string_view spelling);
  // Takes two keywords, or neither.
  bool AcceptPair(std::string_view first, std::string_view second);

  // [DISTINCT | ALL]. Returns whether it was DISTINCT.
  bool AcceptDistinct();

  // Whether the next token is a quoted name, or a word that is not reserved.
  bool AtName() const;
  // `what` describes the name, for an error: "a column name".
  Name ExpectName(std::string_view what);
  // (name, ...)
  std::vector<Name> ExpectColumnList();
  // [AS] name
  std::optional<Name> AcceptAlias();

  void Fail(Place place, const absl::Status& error, std::string_view hint = {});
  // Fails at the next token, and suggests the one of `keywords` that it resembles. Syntax of
  // another dialect is named as such.
  void FailExpecting(std::string_view what, std::initializer_list<std::string_view> keywords = {});
  void FailUnsupported(Place place, std::string_view feature, std::string_view instead = {});
  void FailSubquery(Place place);

 private:
  Source source_;
  Lexer lexer_;
  Token next_;
  Place last_;
  absl::Status status_;
};

}  // namespace livegrid::sql
