#include "common/query/sql/statement_parser.h"

#include <utility>

#include "common/query/sql/expression_parser.h"
#include "common/query/sql/select_parser.h"
#include "common/query/sql/table_parser.h"
#include "common/query/sql/token_stream.h"

namespace livegrid::sql {
namespace {

class StatementParser {
 public:
  StatementParser(TokenStream& tokens, Expressions& expressions)
      : tokens_(tokens), expressions_(expressions) {}

  Statement Parse() {
    Statement statement = ParseBody();
    const bool closed = AcceptSemicolons();
    if (AtEnd()) return statement;
    if (closed) {
      tokens_.Fail(tokens_.next().text, InvalidArgument("expected one statement, but found more"));
    } else {
      tokens_.FailExpecting("the end of the statement",
                            {"WHERE", "AND", "BETWEEN", "PARTITION", "GROUP", "HAVING", "ORDER",
                             "LIMIT", "OFFSET", "EXPECT", "VERSION"});
    }
    return statement;
  }

 private:
  bool AtEnd() const { return tokens_.next().kind == TokenKind::kEnd; }

  bool AcceptSemicolons() {
    const bool any = tokens_.next().Is(";");
    while (tokens_.Accept(";")) {
    }
    return any;
  }

  Statement ParseBody() {
    const Token first = tokens_.next();
    if (first.Is("SELECT") || first.Is("SUBSCRIBE")) return ParseQuery(tokens_, expressions_);
    if (tokens_.Accept("EXPLAIN")) return Explain{ParseQuery(tokens_, expressions_)};
    if (tokens_.Accept("ALTER")) return ParseAlterTable(tokens_);
    if (tokens_.Accept("BEGIN")) return ParseTransaction(first.text);
    if (tokens_.Accept("DESCRIBE")) return Describe{ParseTableName(tokens_)};
    if (tokens_.Accept("KILL")) return Kill{ParseExpression(tokens_, expressions_)};
    if (tokens_.Accept("DROP")) return ParseDrop();
    if (tokens_.Accept("CREATE")) return ParseCreate();
    if (tokens_.Accept("SHOW")) {
      tokens_.Expect("TABLES");
      return ShowTables{};
    }
    if (first.Is("COMMIT") || first.Is("ROLLBACK")) {
      tokens_.Fail(first.text, InvalidArgument("{} has no BEGIN before it", first.text));
    }
    Writes writes;
    if (!AcceptWrite(writes)) {
      tokens_.FailExpecting("a statement",
                            {"SELECT", "SUBSCRIBE", "INSERT", "UPSERT", "UPDATE", "DELETE", "BEGIN",
                             "CREATE", "DROP", "ALTER", "SHOW", "DESCRIBE", "EXPLAIN", "KILL"});
    }
    return writes;
  }

  // Takes the word TABLE or VIEW.
  bool ExpectKindIsView() {
    if (tokens_.Accept("VIEW")) return true;
    if (!tokens_.Accept("TABLE")) tokens_.FailExpecting("TABLE or VIEW", {"TABLE", "VIEW"});
    return false;
  }

  Statement ParseCreate() {
    if (!ExpectKindIsView()) return ParseCreateTable(tokens_);
    CreateView view{.if_not_exists = AcceptIfNotExists(tokens_), .name = ParseTableName(tokens_)};
    tokens_.Expect("AS");
    const Place start = tokens_.next().text;
    view.query = ParseViewQuery(tokens_, expressions_);
    view.definition = tokens_.Since(start);
    return view;
  }

  DropTable ParseDrop() {
    const bool view = ExpectKindIsView();
    const bool if_exists = tokens_.AcceptPair("IF", "EXISTS");
    return {ParseTableName(tokens_), if_exists, view};
  }

  std::optional<Expr> ParseClause(std::string_view keyword) {
    return sql::ParseClause(tokens_, keyword, expressions_);
  }

  Writes ParseTransaction(Place begin) {
    Writes writes{.transaction = true};
    tokens_.Accept("TRANSACTION");
    do {
      if (!AtEnd()) tokens_.Expect(";");
      AcceptSemicolons();
    } while (AcceptWrite(writes));

    const Token last = tokens_.next();
    if (tokens_.Accept("COMMIT")) {
      tokens_.Accept("TRANSACTION");
    } else if (AtEnd()) {
      tokens_.Fail(begin, InvalidArgument("BEGIN has no COMMIT, so nothing was written"));
    } else if (last.Is("ROLLBACK")) {
      tokens_.Fail(last.text, InvalidArgument("the transaction ends in ROLLBACK, not COMMIT, so "
                                              "nothing was written"));
    } else {
      tokens_.FailExpecting("INSERT, UPSERT, UPDATE, DELETE or COMMIT in a transaction",
                            {"INSERT", "UPSERT", "UPDATE", "DELETE", "COMMIT"});
    }
    return writes;
  }

  bool AcceptWrite(Writes& out) {
    const bool upsert = tokens_.Accept("UPSERT");
    if (upsert || tokens_.Accept("INSERT")) {
      out.writes.emplace_back(ParseInsert(upsert));
    } else if (tokens_.Accept("UPDATE")) {
      out.writes.emplace_back(ParseUpdate());
    } else if (tokens_.Accept("DELETE")) {
      tokens_.Expect("FROM");
      out.writes.emplace_back(Mutation{.table = ParseTableReference(tokens_),
                                       .where = ParseClause("WHERE"),
                                       .expect = ParseClause("EXPECT")});
    } else {
      return false;
    }
    if (const Token next = tokens_.next(); next.Is("ORDER") || next.Is("LIMIT")) {
      tokens_.FailUnsupported(next.text, "ORDER BY or LIMIT in a write",
                              "choose its rows with WHERE");
    }
    return true;
  }

  Insert ParseInsert(bool upsert) {
    tokens_.Expect("INTO");
    Insert insert{.upsert = upsert, .table = ParseTableName(tokens_)};
    if (tokens_.next().Is("(")) insert.columns = tokens_.ExpectColumnList();
    if (tokens_.next().Is("SELECT")) tokens_.FailSubquery(tokens_.next().text);
    tokens_.Expect("VALUES");
    do {
      const Place start = tokens_.next().text;
      uint32_t size = 0;
      tokens_.Expect("(");
      do {
        insert.values.push_back(ParseExpression(tokens_, expressions_));
        ++size;
      } while (tokens_.Accept(","));
      tokens_.Expect(")");
      insert.rows.push_back({size, tokens_.Since(start)});
    } while (tokens_.Accept(","));
    return insert;
  }

  Mutation ParseUpdate() {
    Mutation update{.table = ParseTableReference(tokens_)};
    tokens_.Expect("SET");
    do {
      Name column = tokens_.ExpectName("a column name");
      tokens_.Expect("=");
      update.assignments.push_back({std::move(column), ParseExpression(tokens_, expressions_)});
    } while (tokens_.Accept(","));
    update.where = ParseClause("WHERE");
    update.expect = ParseClause("EXPECT");
    return update;
  }

  TokenStream& tokens_;
  Expressions& expressions_;
};

}  // namespace

absl::StatusOr<Ast> ParseStatement(Source source) {
  LG_RETURN_IF_ERROR(source.Validate());
  TokenStream tokens(source);
  Ast ast{.keyword = tokens.next().text};
  ast.statement = StatementParser(tokens, ast.expressions).Parse();
  LG_RETURN_IF_ERROR(tokens.status());
  return ast;
}

absl::StatusOr<Ast> ParseDefinition(Source source) {
  TokenStream tokens(source);
  Ast ast{.keyword = tokens.next().text};
  ast.statement = ParseViewQuery(tokens, ast.expressions);
  if (tokens.next().kind != TokenKind::kEnd) tokens.FailExpecting("the end of the definition");
  LG_RETURN_IF_ERROR(tokens.status());
  return ast;
}

absl::StatusOr<Expr> ParseCondition(Source source, Expressions& expressions) {
  LG_RETURN_IF_ERROR(source.Validate());
  TokenStream tokens(source);
  const Expr condition = ParseExpression(tokens, expressions);
  if (tokens.next().kind != TokenKind::kEnd) tokens.FailExpecting("the end of the condition");
  LG_RETURN_IF_ERROR(tokens.status());
  return condition;
}

}  // namespace livegrid::sql
