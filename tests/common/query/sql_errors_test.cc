#include <cmath>
#include <random>
#include <utility>
#include <vector>

#include "common/base/limits.h"
#include "common/base/utf8.h"
#include "tests/common/query/sql_fixture.h"

namespace livegrid::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string Repeat(std::string_view text, size_t times) {
  std::string repeated;
  for (size_t i = 0; i < times; ++i) repeated += text;
  return repeated;
}

class SqlErrors : public SqlTest {
 protected:
  // A statement with braces round the place of its fault, and a part of the error.
  using Cases = std::vector<std::pair<std::string, std::string>>;

  void ExpectErrors(absl::StatusCode code, const Cases& cases) const {
    for (auto [statement, cause] : cases) {
      const size_t start = statement.find('{');
      const size_t size = statement.find('}') - start - 1;
      statement.erase(start, 1).erase(start + size, 1);
      const std::string underlined =
          fmt::format("(at column {})\n  {}\n  {}{}", start + 1, statement, std::string(start, ' '),
                      std::string(std::max<size_t>(size, 1), '^'));
      EXPECT_THAT(Error(statement),
                  AllOf(HasSubstr(cause), HasSubstr(underlined), Not(HasSubstr(underlined + "^"))));
      EXPECT_EQ(Compile(statement, catalogue()).status().code(), code) << statement;
    }
  }
};

TEST_F(SqlErrors, ShowTheLineThePlaceAndTheNearMiss) {
  EXPECT_EQ(Error("select volme from orders"),
            "table \"Orders\" has no column \"volme\" (at column 8)\n"
            "  select volme from orders\n"
            "         ^^^^^ did you mean \"Volume\"?");
  EXPECT_EQ(Error("select *\r\nfrom t\r\nwhere\ts = 'é\x1b' and nothing\r\n"),
            "table \"t\" has no column \"nothing\" (at line 3, column 20)\n"
            "  where s = 'é?' and nothing \n"
            "                     ^^^^^^^");
  EXPECT_EQ(ErrorOf(NoSuchTable("ordres", catalogue())),
            R"(table "ordres" does not exist; did you mean "Orders"?)");
  EXPECT_EQ(ErrorOf(NoSuchColumn("price", *catalogue().Find("orders"))),
            R"(table "Orders" has no column "price")");
  EXPECT_THAT(ErrorOf(CompileQuery("delete from t", catalogue())),
              HasSubstr("expected SELECT or SUBSCRIBE"));
}

TEST_F(SqlErrors, QuoteOnlyTheTextNearThePlace) {
  const std::string padding = Repeat("i = 1 or ", 500);
  const std::string error = Error("select * from t where " + padding + "nope or " + padding + "b");
  EXPECT_THAT(error, HasSubstr("(at column 4523)\n  ..."));
  const size_t line = error.find('\n') + 1;
  const size_t carets = error.rfind('\n') + 1;
  EXPECT_LE(carets - line, limits::kQuotedCharacters);
  EXPECT_EQ(error.find("nope", line) - line, error.find('^') - carets);
  EXPECT_THAT(Error("select * from t where i = '" + std::string(5000, 'a') + "'"),
              Not(HasSubstr(std::string(limits::kQuotedCharacters, 'a'))));
}

TEST_F(SqlErrors, OfSyntax) {
  ExpectErrors(absl::StatusCode::kInvalidArgument,
               {
                   {"{}", "expected a statement"},
                   {"{selcet} * from t", "did you mean \"SELECT\"?"},
                   {"select id {form} t", "did you mean \"FROM\"?"},
                   {"select * from t {wher} i = 1", "did you mean \"WHERE\"?"},
                   {"select * from t where{}", "expected an expression, but the statement ends"},
                   {"select (i + 1 {from} t", "expected \")\""},
                   {"select {order} from t", "reserved"},
                   {"select * from t where i in (1, 2{]}", "expected \")\""},
                   {"select * from t where i not {=} 1", "expected IN, BETWEEN or LIKE"},
                   {"select * from t where i is {1}", "expected NULL"},
                   {"select * from t where s = {'open}", "string is never closed"},
                   {"select * from t {/* open}", "comment is never closed"},
                   {"select {0x1f} from t", "found \"0x1f\""},
                   {"select {@} from t", "found \"@\""},
                   {"select id, {from} t", "remove the comma"},
                   {"select id, {from}, i from t", "reserved"},
                   {"select max(i{,} 1) from t", "greatest()"},
                   {"select {\"\"} from t", "empty"},
                   {"select {x'abc'} from t", "hexadecimal"},
                   {"select * from t; {select} * from t", "one statement"},
                   {"{commit}", "no BEGIN"},
                   {"{begin}; delete from t;", "no COMMIT"},
                   {"begin; delete from t; {rollback}", "nothing was written"},
                   {"begin; {select} * from t; commit", "in a transaction"},
                   {"begin; {drop} table t; commit", "in a transaction"},
                   {"begin; delete from t {commit}", "expected \";\""},
               });
  EXPECT_THAT(Error("select '\xff' from t"), HasSubstr(R"(\xff is not UTF-8 (at column 9))"));
}

TEST_F(SqlErrors, OfNames) {
  ExpectErrors(absl::StatusCode::kNotFound,
               {
                   {"select * from {ordrs}", "did you mean \"Orders\"?"},
                   {"describe {absent}", "table \"absent\" does not exist"},
                   {"select {orders}.id from orders o", "did you mean \"o\"?"},
                   {"select {x}.* from t", "no table named \"x\""},
                   {"select * from t where s = {\"BMW\"}", "single quotes"},
                   {"select i * 2 as twice from t where {twice} > 1", "repeat its expression"},
                   {"update t set {nope} = 1", "no column \"nope\""},
                   {"create table u (a int, primary key ({b}))", "no column \"b\""},
               });
}

TEST_F(SqlErrors, OfTypes) {
  ExpectErrors(absl::StatusCode::kInvalidArgument,
               {
                   {"select * from t where i = {'5'}", "cannot compare INT64 with the STRING '5'"},
                   {"select * from t where b = {'true'}", "without quotes"},
                   {"select * from t where ts > {1700000000}", "to_timestamp()"},
                   {"select * from t where i is {true}", "cannot compare INT64"},
                   {"select * from t where s = {y}", "cannot compare STRING with BYTES"},
                   {"select * from t where b = {1}", "cannot compare BOOL"},
                   {"select * from t where s = {null + 1}", "cannot compare STRING"},
                   {"select * from t where i in (1, 2, 3, 4, {'a'})", "cannot compare INT64"},
                   {"select * from t where ts > {'yesterday'}", "not a valid TIMESTAMP"},
                   {"select * from t where {i + 1}", "WHERE needs a condition"},
                   {"select * from t where b and {s}", "AND needs a condition"},
                   {"select not {i} from t", "NOT needs a condition"},
                   {"select 1 + {s} from t", "needs a number, not STRING"},
                   {"select -{ts} from t", "needs a number, not TIMESTAMP"},
               });
}

TEST_F(SqlErrors, OfWrites) {
  ExpectErrors(
      absl::StatusCode::kInvalidArgument,
      {
          {"insert into orders values {('a', 1)}", "expected 3 values"},
          {"insert into orders values ('a', {null}, 1)", "\"id\" cannot be NULL"},
          {"insert into orders values ('a', 1, {1 + null})", "\"Volume\" cannot be NULL"},
          {"insert into orders values ({ALV}, 1, 1)", "single quotes"},
          {"insert into orders ({symbol, id}) values ('a', 1)", "missing, and cannot be NULL"},
          {"upsert into orders ({id}) values (1)", "key column \"Symbol\" is missing"},
          {"insert into t (id, {ID}) values (1, 1)", "named twice"},
          {"insert into t (id, {_version}) values (1, 1)", "cannot be written"},
          {"insert into t (id) values ({'1'})", "column \"id\": '1' is of type STRING"},
          {"insert into t (id, d) values (1, {1.005})", "column \"d\": 1.005 has more decimal"},
          {"update t set d = {0.1" + std::string(40, '0') + "1}", "more decimal places"},
          {"update t set d = {- 1.005}", "more decimal places"},
          {"update t set {id} = 1", "key column"},
          {"update t set i = 1, {i} = 2", "named twice"},
          {"update t set s = {i}", "of type INT64, not STRING"},
          {"update orders set volume = {null}", "cannot be NULL"},
      });
  EXPECT_TRUE(IsOk(Compile("upsert into orders (symbol, id) values ('a', 1)", catalogue())));
}

TEST_F(SqlErrors, OfRange) {
  ExpectErrors(
      absl::StatusCode::kOutOfRange,
      {
          {"insert into t (id) values ({9223372036854775808})", "overflow"},
          {"insert into t (id) values ({3 * 0.5})", "a fraction where"},
          {"insert into t (id) values ({1e19 * 1})", "column \"id\": overflow"},
          {"insert into t (id) values (1 + {1 / 0})", "division by zero"},
          {"insert into t (id, d) values (1, {100000 * 100000})", "column \"d\": overflow"},
          {"select {1e999} from t", "overflow"},
          {"select {d * 0." + std::string(37, '1') + "} from t", "limit of 38"},
      });
}

TEST_F(SqlErrors, OfTableDefinitions) {
  ExpectErrors(
      absl::StatusCode::kInvalidArgument,
      {
          {"create table {u} (a int)", "needs a primary key"},
          {"create table u (a int primary key, b int {primary key})", "already has"},
          {"create table u (a int primary key, {A} text)", "already exists"},
          {"create table u ({_version} int primary key)", "already exists"},
          {"create table u (a int, primary key (a, {a}))", "named twice"},
          {"create table u (a int primary key, b int) partition by ({b})", "partition column"},
          {"create table u (a {strng})", "did you mean \"STRING\"?"},
          {"create table u ({a int primary key null})", "cannot also be declared NULL"},
          {"create table u (a int, {primry} key (a))", "did you mean \"PRIMARY\"?"},
          {"create table u (a {decimal})", "needs a precision"},
          {"create table u (a {decimal(39,2)})", "limit of 38"},
          {"create table u (a {decimal(2,3)})", "larger than the precision"},
          {"create table u (a decimal({1.5}))", "a whole number"},
      });
}

TEST_F(SqlErrors, OfTableOptions) {
  ExpectErrors(
      absl::StatusCode::kInvalidArgument,
      {
          {"create table u (a int primary key) version by ({a})", "a write can change"},
          {"create table u (a int primary key) ttl {5}", "an interval such as '5m'"},
          {"create table u (a int primary key) ttl {'1 month'}", "the units"},
          {"create table u (a int primary key) ttl {'0s'}", "above zero"},
          {"create table u (a int primary key) ttl '1s' {ttl} '2s'", "the end of the statement"},
          {"alter table t add column {c int not null}", "cannot be NOT NULL"},
          {"delete from t expect {-1}", "EXPECT needs a whole number"},
          {"insert into t (id) values (epoch_ms({now()}))", "a retry"},
      });
}

TEST_F(SqlErrors, OfGroupsOrderAndWindows) {
  ExpectErrors(absl::StatusCode::kInvalidArgument,
               {
                   {"select {s}, count(*) from t", "\"s\" must be in GROUP BY"},
                   {"select {*} from t group by id", "\"i\" must be in GROUP BY"},
                   {"select {i} + 2 from t group by i + 1", "must be in GROUP BY"},
                   {"select s from t group by s having {i} > 1", "must be in GROUP BY"},
                   {"select s from t group by s order by {i}", "must be in GROUP BY"},
                   {"select s from t group by s having {count(*)}", "HAVING needs a condition"},
                   {"select * from t where {sum(i)} > 1", "an aggregate cannot stand here"},
                   {"select max({sum(i)}) from t", "an aggregate cannot stand here"},
                   {"select {count(*)} from t group by 1", "an aggregate cannot stand here"},
                   {"select {sum(s)} from t", "sum() needs a number, not STRING"},
                   {"select sum({*}) from t", "expected an expression"},
                   {"select i from t order by {2}", "from 1 to 1, not 2"},
                   {"select i from t order by {'i'}", "a name takes double quotes"},
                   {"select count(*) from t group by {$1}", "a parameter cannot name a column"},
                   {"select sum(i) filter (where {i}) from t", "FILTER needs a condition"},
                   {"select {abs(i) filter (where b)} from t", "only an aggregate takes FILTER"},
                   {"select i from t group by {0}", "from 1 to 1, not 0"},
                   {"select distinct i from t order by {s}", "only what is selected"},
                   {"select i from t order by i nulls {frist}", "did you mean \"FIRST\"?"},
                   {"select i from t limit {-1}", "LIMIT needs a whole number from 0 up, not -1"},
                   {"select i from t limit 1 offset {1.5}", "OFFSET needs a whole number"},
                   {"select i from t limit {null}", "not NULL"},
                   {"select i from t limit {$1}", "no parameter $1: 0 given"},
               });
}

TEST_F(SqlErrors, OfFunctionsAndOperators) {
  ExpectErrors(absl::StatusCode::kNotFound,
               {{"select {lowr}(s) from t", "did you mean \"lower\"?"},
                {"select s, {wsum}(i) from t group by s", "there is no function"},
                {"select {\"CAST\"}(s) from t", "there is no function"}});
  ExpectErrors(absl::StatusCode::kInvalidArgument,
               {
                   {"select {lower(i)} from t", "lower() takes (STRING), not (INT64)"},
                   {"select {substr(s)} from t", "(STRING, INT64) or (STRING, INT64, INT64)"},
                   {"select {nullif(i)} from t", "takes two arguments"},
                   {"select {coalesce()} from t", "one or more"},
                   {"select coalesce(i, {s}) from t", "one type, not INT64 and STRING"},
                   {"select case when {i} then 1 end from t", "WHEN needs a condition"},
                   {"select case when b then ts else {'soon'} end from t", "not a valid TIMESTAMP"},
                   {"select case when b then 1 {from} t", "expected END"},
                   {"select {cast(ts as bool)} from t", "cannot cast TIMESTAMP to BOOL"},
                   {"select date_trunc({'eon'}, ts) from t", "year, quarter, month"},
                   {"select date_trunc({s}, ts) from t", "one of the units"},
                   {"select json_value(s, {'a.b'}) from t", "not a JSON path"},
                   {"select json_value(s, {'$.*'}) from t", "not a JSON path"},
                   {"select json_value(s, {'$.a.size()'}) from t", "not a JSON path"},
                   {"select {i} like 'a' from t", "LIKE needs a STRING, not INT64"},
                   {"select s ~ {'(a'} from t", "missing )"},
                   {"select s like {'a!'} escape '!' from t", "ends in its escape"},
                   {"select {cast(ts as int)} from t", "epoch_ns()"},
                   {"select {1700000000::timestamp} from t", "to_timestamp()"},
               });
  EXPECT_THAT(ErrorOf(CompileQuery("select * from t where ts > now()", catalogue())),
              AllOf(HasSubstr("live query"), HasSubstr("TTL")));
}

TEST_F(SqlErrors, AShortStatementCannotBecomeAHugePlan) {
  const std::vector<Value> large = {std::string(limits::kMiB, 'a')};
  const std::string cause = fmt::format("limit of {} MiB", limits::kConstantBytes / limits::kMiB);
  EXPECT_THAT(ErrorOf(Compile("select $1" + Repeat(", $1", 100) + " from t", catalogue(), {large})),
              HasSubstr(cause));
  EXPECT_THAT(Error("select i in (0" + Repeat(",1", 50'000) + ") as x from t order by x" +
                    Repeat(" and x", 100)),
              HasSubstr(cause));
  EXPECT_THAT(Error(R"(select s ~ '\pL{1000}' from t)"), HasSubstr("limit of 512 KiB"));
  EXPECT_THAT(Error("select coalesce(i" + Repeat(",1", 70'000) + ") from t"), HasSubstr("limit"));
}

TEST_F(SqlErrors, ParametersMustBeValuesThatAColumnCouldHold) {
  for (const Value& value :
       {Value(std::nan("")), Value(std::string("\xff")), Value(Decimal{1, 39})}) {
    EXPECT_THAT(ErrorOf(Compile("select $1 from t", catalogue(), {{&value, 1}})),
                HasSubstr("parameter $1 is"));
  }
}

TEST_F(SqlErrors, AnIntervalDoesNotMixWithPlainNumbers) {
  Cases cases = {
      {"select ts + {ts} from t", "expected an interval, not TIMESTAMP"},
      {"select {1 - ts} from t", "cannot subtract a TIMESTAMP"},
      {"select ts > {interval '5m'} from t", "cannot compare TIMESTAMP with an interval"},
      {"select {interval '1 year'} from t", "fixed length"},
      {"select {interval '1M'} from t", "fixed length"},
      {"select {interval '-1 day 2 hours'} from t", "ambiguous"},
  };
  for (const char* value :
       {"ts + {5}", "ts + {60 * 5}", "ts - {i}", "ts + {(ts - ts)::int}", "ts - ts > {5}",
        "{i} between interval '1s' and interval '2s'", "ts - ts in (0, 0, 0, 0, {5})",
        "{i} in (0, 0, 0, 0, interval '1s')", "interval '1s' + {1}", "abs(ts - ts) % {2}",
        "coalesce(ts - ts, {1})", "least(-interval '1s', null) < {1}",
        "case when b then ts - ts end < {1}", "avg(ts - ts) > {5}", "min(ts) + {count(ts - ts)}",
        "extract(epoch from {i})", "time_bucket({300}, ts)"}) {
    cases.emplace_back(fmt::format("select {} from t", value), "not a plain number");
  }
  for (const char* value : {"{i} > interval '1s'", "ts + {i}", "{max(i)} - interval '1s'",
                            "{i} / interval '1s'", "{i} / (ts - ts)"}) {
    cases.emplace_back(fmt::format("select {} from t", value), "n * INTERVAL '1ns'");
  }
  cases.emplace_back("select {1} / (ts - ts) from t", "n / (x / INTERVAL '1s') for a rate");
  cases.emplace_back("select ts - ts from t group by 1 having ts - ts > {5}", "not a plain number");
  for (const char* value : {"interval '1s' * {interval '1s'}", "epoch_ms({ts - ts})",
                            "extract(minute from {ts - ts})"}) {
    cases.emplace_back(fmt::format("select {} from t", value), "divide it by a unit");
  }
  ExpectErrors(absl::StatusCode::kInvalidArgument, cases);
}

TEST_F(SqlErrors, NameWhatOtherDialectsHaveAndWhatToWriteInstead) {
  ExpectErrors(absl::StatusCode::kInvalidArgument,
               {
                   {"select * from t where i in ({select} 1)", "a subquery is not supported"},
                   {"select * from {(}select * from t) x", "a subquery is not supported"},
                   {"insert into t {select} * from t", "a subquery is not supported"},
                   {"{with} x as (select 1) select * from x", "in a view"},
                   {"select * from {other.tables}", "with a dot is not supported"},
                   {"select i from t {union} select i from t", "UNION is not supported"},
                   {"select sum(i) {over} () from t", "a window function is not supported"},
                   {"select distinct {on} (i) i from t", "DISTINCT ON is not supported"},
                   {"select i from t {fetch} first 1 rows only", "LIMIT n"},
                   {"select i from t limit {all}", "leave LIMIT out"},
                   {"select s{->}>'a' from t", "json_value"},
                   {"select * from t where i = {?}", "$1"},
                   {"select * from t where ts > {date} '2024-01-31'", "use TIMESTAMP"},
                   {"insert into t (id) values (1) {on} conflict do nothing", "UPSERT"},
                   {"insert into t (id, ts) values (1, {current_timestamp})", "now()"},
                   {"delete from t {limit} 1", "LIMIT in a write is not supported"},
                   {"create table u (a int primary key, {unique} (a))", "only the primary key"},
                   {"create table u (a int primary key, b int {default} 0)", "DEFAULT is not"},
                   {"alter table t {drop} column i", "but ADD COLUMN is not supported"},
                   {"alter table t add {if not exists} c int", "IF NOT EXISTS for a column"},
               });
  ExpectErrors(absl::StatusCode::kNotFound,
               {{"select {ifnull}(i, 0) from t", "coalesce"},
                {"select * from t where ts > {current_date}", "date_trunc('day', now())"}});
}

TEST_F(SqlErrors, AWordThatWouldStartSomethingElseIsAnAliasOnlyAfterAs) {
  ExpectErrors(absl::StatusCode::kInvalidArgument,
               {{"select i {isnull} from t", "write IS NULL"},
                {"select * from t {desc}", "expected the end of the statement"}});
  EXPECT_TRUE(IsOk(Compile("select i as isnull, i as desc from t as window", catalogue())));
}

TEST_F(SqlErrors, AWordOfAnotherDialectIsAnAliasUnlessItsSyntaxFollows) {
  for (const char* word :
       {"at",     "collate",   "cross",     "except",  "fetch",   "filter", "for",  "full",
        "glob",   "inner",     "intersect", "left",    "natural", "outer",  "over", "qualify",
        "regexp", "returning", "right",     "similar", "using",   "window", "with"}) {
    for (const char* statement :
         {"select i {0}, max(f) m from t group by {0}", "select count(*) {0} from t",
          "select {0}.* from t {0}", "select i from t {0};", "select i from t {0} order by {0}.i",
          "update t {0} set i = {0}.i + 1", "delete from t {0} where {0}.id = 1",
          "create view v as select orders.*, i from orders join t {0} on {0}.id = orders.id"}) {
      const std::string text = fmt::format(fmt::runtime(statement), word);
      EXPECT_TRUE(IsOk(Compile(text, catalogue()))) << text;
    }
  }
  ExpectErrors(
      absl::StatusCode::kInvalidArgument,
      {{"select ts {at} time zone 'UTC' from t", "AT TIME ZONE is not supported"},
       {"select i from t {for} update", "FOR UPDATE is not supported"},
       {"select i from t at {for} update", "FOR UPDATE is not supported"},
       {"select s {glob} 'a*' from t", "GLOB is not supported"},
       {"select s {similar} to 'a' from t", "SIMILAR TO is not supported"},
       {"select i from t {except} select i from t", "EXCEPT is not supported"},
       {"delete from t {returning} *", "RETURNING is not supported"},
       {"create view v as select i from orders join t {using} (id)", "USING is not supported"},
       {"create view v as select i from orders {full} outer join t on true", "at most one row"},
       {"create view v as select i from orders {right} join t on true", "at most one row"},
       {"create view v as select i from orders {outer} join t on true", "expected the end"}});
}

TEST_F(SqlErrors, AreNoneForATableAsPostgresqlSpellsIt) {
  const Schema table =
      PlanOf<CreateTablePlan>(
          "create table u (a int8, b float8, c character varying(9), d timestamp with time zone, "
          "e timestamp without time zone, constraint int, constraint pk primary key (a))")
          .schema;
  std::vector<DataType> types;
  for (const ColumnSpec& column : std::span(table.columns).subspan(kFirstUserColumn)) {
    types.push_back(column.type);
  }
  EXPECT_THAT(types, testing::ElementsAre(kInt64Type, kDoubleType, kStringType, kTimestampType,
                                          kTimestampType, kInt64Type));
  EXPECT_THAT(table.key, testing::ElementsAre(kFirstUserColumn));
}

TEST_F(SqlErrors, LimitsAllowTheirValueAndNameIt) {
  struct Limit {
    size_t value;
    std::string (*statement)(size_t);
  };
  const std::vector<Limit> cases = {
      {limits::kSqlBytes, [](size_t n) { return "show tables" + std::string(n - 11, ' '); }},
      {limits::kNameBytes, [](size_t n) { return "drop table " + std::string(n, 'a'); }},
      {limits::kExpressionDepth,
       [](size_t n) { return "select " + Repeat("(", n) + "1" + Repeat(")", n) + " from t"; }},
      {limits::kExpressionDepth,
       [](size_t n) { return "select " + Repeat("not ", n) + "b from t"; }},
      {limits::kExpressionDepth, [](size_t n) { return "select " + Repeat("- ", n) + "i from t"; }},
      {limits::kExpressionTerms,
       [](size_t n) { return "select b" + Repeat(" or b", n - 1) + " from t"; }},
      {limits::kExpressionTerms, [](size_t n) { return "select 1" + Repeat("+1", n) + " from t"; }},
      {limits::kPatternBytes,
       [](size_t n) { return "select s like '" + std::string(n, 'a') + "' from t"; }},
      {limits::kComputedTexts,
       [](size_t n) { return "select " + Repeat("lower(", n) + "s" + Repeat(")", n) + " from t"; }},
      {limits::kComputedTexts,
       [](size_t n) { return "select i" + Repeat(", s || s", n) + " from t"; }},
      {limits::kColumns,
       [](size_t n) { return "select i from t order by 1" + Repeat(",i", n - 1); }},
      {limits::kInListValues,
       [](size_t n) { return "select i in (0" + Repeat(",1", n - 1) + ") from t"; }},
      {limits::kColumns, [](size_t n) { return "select i" + Repeat(",i", n - 1) + " from t"; }},
      {limits::kColumns,
       [](size_t n) {
         std::string statement = "create table u (id int primary key";
         for (size_t i = 1; i < n; ++i) statement += fmt::format(", c{} int", i);
         return statement + ")";
       }},
  };
  for (const auto& [value, statement] : cases) {
    EXPECT_TRUE(IsOk(Compile(statement(value), catalogue())));
    EXPECT_THAT(Error(statement(value + 1)), HasSubstr(fmt::format("limit of {}", value)));
  }
  EXPECT_THAT(Error("select " + Repeat("(", 1'000'000)), HasSubstr("limit"));
  EXPECT_THAT(Error("select i" + Repeat("+i", 500'000) + " from t"), HasSubstr("limit"));
}

TEST_F(SqlErrors, MangledStatementsGetAPlanOrAPlace) {
  const std::vector<std::string> statements = {
      "select t.*, -d * 1.5 as \"x\" from t where s not in ['é', null] or f between 1e3 and i % 2",
      "begin; upsert into t (id, y, ts) values (1, x'ab', timestamp '2024-01-31'); /* c */ commit",
      "select distinct s || 'a' k, sum(d) n from t group by k, 1 having n > 1 order by 2 desc "
      "limit 1",
      "select case i when 1 then round(d, 1) else f::int end, extract(day from ts - interval 1 "
      "day), "
      "coalesce(s, null) not like 'a_%' escape '!', cast(s ~ 'b+' as text) from t",
      "update t set d = d / 3, b = not b is null where (i, f) = (1, 2) -- c",
      "create table u (a decimal(9,2) not null, b varchar(3), primary key (a, b)) partition by "
      "(a)"};
  std::mt19937 random(1);
  for (int i = 0; i < 20'000; ++i) {
    std::string text = statements[random() % statements.size()];
    const std::string& donor = statements[random() % statements.size()];
    const size_t at = random() % text.size();
    const size_t removed = random() % 12;
    const size_t from = random() % donor.size();
    text.replace(at, removed, donor, from, random() % 12);
    const absl::Status status = Compile(text, catalogue()).status();
    if (status.ok()) continue;
    ASSERT_THAT(ErrorOf(status), HasSubstr("(at column ")) << text;
    ASSERT_TRUE(IsUtf8(Message(status))) << text;
  }
}

}  // namespace
}  // namespace livegrid::test
