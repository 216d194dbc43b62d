#include "common/query/sql/statement_parser.h"

#include <utility>

#include "common/base/limits.h"
#include "common/query/sql/expression_parser.h"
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
    tokens_.RefuseUnsupported({"KILL", "CREATE VIEW", "DROP VIEW"});
    if (AcceptSelect()) return ParseSelect();
    if (tokens_.Accept("EXPLAIN")) {
      if (!AcceptSelect()) tokens_.FailExpecting("SELECT or SUBSCRIBE", {"SELECT", "SUBSCRIBE"});
      return Explain{ParseSelect()};
    }
    if (tokens_.Accept("ALTER")) return ParseAlterTable(tokens_);
    if (tokens_.Accept("BEGIN")) return ParseTransaction(first.text);
    if (tokens_.Accept("DESCRIBE")) return Describe{ParseTableName(tokens_)};
    if (tokens_.Accept("DROP")) return ParseDropTable();
    if (tokens_.Accept("CREATE")) {
      tokens_.Expect("TABLE");
      return ParseCreateTable(tokens_);
    }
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
                             "CREATE", "DROP", "ALTER", "SHOW", "DESCRIBE", "EXPLAIN"});
    }
    return writes;
  }

  DropTable ParseDropTable() {
    tokens_.Expect("TABLE");
    const bool if_exists = tokens_.AcceptPair("IF", "EXISTS");
    return {ParseTableName(tokens_), if_exists};
  }

  bool AcceptSelect() { return tokens_.Accept("SELECT") || tokens_.Accept("SUBSCRIBE"); }

  Select ParseSelect() {
    Select select{.distinct = tokens_.AcceptDistinct()};
    do {
      select.items.push_back(ParseSelectItem());
    } while (tokens_.Accept(","));
    tokens_.Expect("FROM");
    select.from = ParseTableReference();
    tokens_.RefuseUnsupported({"JOIN", "LEFT JOIN", "LEFT OUTER", "INNER JOIN", "CROSS JOIN"});
    select.where = ParseClause("WHERE");
    ParseList("GROUP", [&] { select.group_by.push_back(ParseExpression(tokens_, expressions_)); });
    select.having = ParseClause("HAVING");
    ParseList("ORDER", [&] { select.order_by.push_back(ParseOrder()); });
    select.limit = ParseClause("LIMIT");
    select.offset = ParseClause("OFFSET");
    if (!select.limit) select.limit = ParseClause("LIMIT");
    tokens_.RefuseUnsupported({"UNION", "INTERSECT", "EXCEPT"});
    return select;
  }

  // [`keyword` BY term, ...]
  template <typename ParseTerm>
  void ParseList(std::string_view keyword, ParseTerm parse_term) {
    if (!tokens_.Accept(keyword)) return;
    tokens_.Expect("BY");
    size_t terms = 0;
    do {
      if (++terms > limits::kColumns) {
        tokens_.Fail(tokens_.next().text, LimitExceeded("{} BY is over the limit of {} terms",
                                                        keyword, limits::kColumns));
      }
      parse_term();
    } while (tokens_.Accept(","));
  }

  Select::Order ParseOrder() {
    Select::Order order{ParseExpression(tokens_, expressions_)};
    order.descending = !tokens_.Accept("ASC") && tokens_.Accept("DESC");
    if (tokens_.Accept("NULLS") && !tokens_.Accept("LAST")) {
      order.nulls_first = tokens_.Accept("FIRST");
      if (!order.nulls_first) tokens_.FailExpecting("FIRST or LAST", {"FIRST", "LAST"});
    }
    return order;
  }

  Select::Item ParseSelectItem() {
    const Place start = tokens_.next().text;
    Select::Star star;
    if (tokens_.AtName() && tokens_.Ahead(1).Is(".") && tokens_.Ahead(2).Is("*")) {
      star.table = tokens_.ExpectName("a table name");
      tokens_.Take();
    }
    if (tokens_.Accept("*")) return {.value = std::move(star), .place = tokens_.Since(start)};
    const Expr value = ParseExpression(tokens_, expressions_);
    const Place place = tokens_.Since(start);
    return {.value = value, .alias = tokens_.AcceptAlias(), .place = place};
  }

  TableReference ParseTableReference() {
    return {.name = ParseTableName(tokens_), .alias = tokens_.AcceptAlias()};
  }

  std::optional<Expr> ParseClause(std::string_view keyword) {
    if (!tokens_.Accept(keyword)) return std::nullopt;
    return ParseExpression(tokens_, expressions_);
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
      out.writes.emplace_back(Mutation{.table = ParseTableReference(),
                                       .where = ParseClause("WHERE"),
                                       .expect = ParseClause("EXPECT")});
    } else {
      return false;
    }
    tokens_.RefuseUnsupported({"RETURNING", "ORDER BY", "LIMIT"});
    return true;
  }

  Insert ParseInsert(bool upsert) {
    tokens_.Expect("INTO");
    Insert insert{.upsert = upsert, .table = ParseTableName(tokens_)};
    if (tokens_.next().Is("(")) insert.columns = tokens_.ExpectColumnList();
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
    Mutation update{.table = ParseTableReference()};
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

}  // namespace livegrid::sql
