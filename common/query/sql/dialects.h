// What people bring from other dialects of SQL, and what to write here instead. Only errors read
// it.
#pragma once

#include <string_view>

#include "common/query/sql/lexer.h"

namespace livegrid::sql {

struct ForeignSyntax {
  std::string_view words;  // Its first token, or its first two with a blank between.
  std::string_view instead;
  std::string_view name = words;
};

// What starts with these tokens, if anything does.
const ForeignSyntax* FindForeignSyntax(const Token& first, const Token& second);

// Each gives a hint, or nothing.
std::string_view InsteadOfFunction(std::string_view name);
std::string_view InsteadOfType(std::string_view name);
std::string_view InsteadOfColumn(std::string_view name);

}  // namespace livegrid::sql
