#include <algorithm>

#include "common/query/sql.h"
#include "common/query/sql/lexer.h"

namespace livegrid {
namespace {

using sql::Token;
using sql::TokenKind;

// Reads from `first` to the end of its statement.
ScriptStatement ReadStatement(Token first, sql::Lexer& lexer) {
  ScriptStatement statement{.is_query = first.Is("select") || first.Is("subscribe")};
  bool in_transaction = first.Is("begin");
  Token last = first;
  for (Token token = lexer.Next(); token.kind != TokenKind::kEnd; token = lexer.Next()) {
    if (token.Is(";") && !in_transaction) {
      statement.closed = true;
      break;
    }
    if (last.Is(";") && (token.Is("commit") || token.Is("rollback"))) in_transaction = false;
    last = token;
  }
  statement.text = sql::Between(first.text, last.text);
  return statement;
}

}  // namespace

std::vector<ScriptStatement> SplitScript(std::string_view script) {
  std::vector<ScriptStatement> statements;
  sql::Lexer lexer(script);
  const char* counted = script.data();
  size_t line = 1;
  for (Token first = lexer.Next(); first.kind != TokenKind::kEnd; first = lexer.Next()) {
    if (first.Is(";")) continue;
    line += std::count(counted, first.text.data(), '\n');
    counted = first.text.data();
    statements.push_back(ReadStatement(first, lexer));
    statements.back().line = line;
  }
  return statements;
}

}  // namespace livegrid
