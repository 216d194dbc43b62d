#include "common/query/sql/select_parser.h"

#include <utility>

#include "common/base/limits.h"
#include "common/query/sql/expression_parser.h"
#include "common/query/sql/table_parser.h"

namespace livegrid::sql {
namespace {

class SelectParser {
 public:
  SelectParser(TokenStream& tokens, Expressions& expressions)
      : tokens_(tokens), expressions_(expressions) {}

  Select ParseQuery() && {
    ParseItemsAndTable();
    if (AtKeptJoin() || AtOtherJoin()) {
      tokens_.Fail(tokens_.next().text,
                   InvalidArgument("a query reads one table, so it cannot JOIN"),
                   "put the join in a view, with CREATE VIEW v AS SELECT ..., and query that");
    }
    ParseConditionAndGroups();
    ParseList("ORDER", [&] { select_.order_by.push_back(ParseOrder()); });
    select_.limit = ParseClause(tokens_, "LIMIT", expressions_);
    select_.offset = ParseClause(tokens_, "OFFSET", expressions_);
    if (!select_.limit) select_.limit = ParseClause(tokens_, "LIMIT", expressions_);
    return std::move(select_);
  }

  Select ParseView() && {
    ParseItemsAndTable();
    while (AtKeptJoin()) ParseJoin();
    if (AtOtherJoin()) {
      tokens_.Fail(tokens_.next().text,
                   InvalidArgument("a view has at most one row for each row of its first table"),
                   "write [LEFT] JOIN t ON, with t's whole primary key");
    }
    ParseConditionAndGroups();
    if (const Token next = tokens_.next();
        next.Is("ORDER") || next.Is("LIMIT") || next.Is("OFFSET")) {
      tokens_.Fail(next.text,
                   InvalidArgument("a view is a table, so it has no ORDER BY, LIMIT or OFFSET"),
                   "put them in the queries that read it");
    }
    return std::move(select_);
  }

 private:
  void ParseItemsAndTable() {
    if (!tokens_.Accept("SELECT") && !tokens_.Accept("SUBSCRIBE")) {
      tokens_.FailExpecting("SELECT or SUBSCRIBE", {"SELECT", "SUBSCRIBE"});
    }
    select_.distinct = tokens_.AcceptDistinct();
    do {
      select_.items.push_back(ParseSelectItem());
    } while (tokens_.Accept(","));
    tokens_.Expect("FROM");
    select_.from = ParseTableReference(tokens_);
  }

  void ParseConditionAndGroups() {
    select_.where = ParseClause(tokens_, "WHERE", expressions_);
    ParseList("GROUP", [&] { select_.group_by.push_back(ParseExpression(tokens_, expressions_)); });
    select_.having = ParseClause(tokens_, "HAVING", expressions_);
  }

  bool AtKeptJoin() const {
    const Token& next = tokens_.next();
    return next.Is("JOIN") || next.Is("INNER") || next.Is("LEFT");
  }

  bool AtOtherJoin() const {
    const Token& next = tokens_.next();
    return next.Is("RIGHT") || next.Is("FULL") || next.Is("CROSS") || next.Is("NATURAL") ||
           next.Is(",");
  }

  void ParseJoin() {
    if (select_.joins.size() == limits::kViewJoins) {
      tokens_.Fail(tokens_.next().text,
                   LimitExceeded("the view is over the limit of {} joins", limits::kViewJoins));
    }
    Select::Join join{.left = tokens_.Accept("LEFT")};
    tokens_.Accept(join.left ? "OUTER" : "INNER");
    tokens_.Expect("JOIN");
    join.table = ParseTableReference(tokens_);
    tokens_.Expect("ON");
    join.on = ParseExpression(tokens_, expressions_);
    select_.joins.push_back(std::move(join));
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

  TokenStream& tokens_;
  Expressions& expressions_;
  Select select_;
};

}  // namespace

Select ParseQuery(TokenStream& tokens, Expressions& out) {
  return SelectParser(tokens, out).ParseQuery();
}

Select ParseViewQuery(TokenStream& tokens, Expressions& out) {
  return SelectParser(tokens, out).ParseView();
}

TableReference ParseTableReference(TokenStream& tokens) {
  if (tokens.next().Is("(")) tokens.FailSubquery(tokens.next().text);
  return {.name = ParseTableName(tokens), .alias = tokens.AcceptAlias()};
}

std::optional<Expr> ParseClause(TokenStream& tokens, std::string_view keyword, Expressions& out) {
  if (!tokens.Accept(keyword)) return std::nullopt;
  return ParseExpression(tokens, out);
}

}  // namespace livegrid::sql
