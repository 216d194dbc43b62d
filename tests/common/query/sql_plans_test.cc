#include <fmt/format.h>

#include <array>
#include <utility>
#include <vector>

#include "common/data/value_text.h"
#include "common/query/expression_text.h"
#include "common/query/index/anchor_text.h"
#include "tests/common/query/sql_fixture.h"

namespace livegrid::test {
namespace {

using testing::ElementsAre;
using Cases = std::vector<std::pair<std::string, std::string>>;

// A constant shows its type: 5 is an INT64, 5f a DOUBLE and 5d a DECIMAL.
std::string Show(const Value& value) {
  if (std::holds_alternative<double>(value)) return QuoteValue(value) + "f";
  if (std::holds_alternative<Decimal>(value)) return QuoteValue(value) + "d";
  return (std::holds_alternative<Timestamp>(value) ? "TIMESTAMP " : "") + QuoteValue(value);
}

std::string Show(const ColumnView& column) {
  std::vector<std::string> values;
  values.reserve(column.size);
  for (size_t row = 0; row < column.size; ++row) values.push_back(Show(column.Get(row)));
  return fmt::format("{{{}}}", fmt::join(values, " "));
}

// A program as nested lists, the operator first.
std::string Show(const Expression& expression, const Schema& table) {
  constexpr std::array kOperators = {"",   "",    "",   "neg", "+",     "-",  "*",
                                     "/",  "%",   "=",  "<>",  "<",     "<=", ">",
                                     ">=", "and", "or", "not", "null?", "in"};
  std::vector<std::string> terms;
  for (const Instruction& step : expression.code) {
    const std::string name =
        step.opcode == Opcode::kCast ? TypeName(step.type) : kOperators.at(Raw(step.opcode));
    if (step.opcode == Opcode::kColumn) {
      terms.push_back(table.columns[step.a].name);
    } else if (step.opcode == Opcode::kConstant) {
      terms.push_back(Show(expression.constants[step.a]));
    } else if (step.opcode == Opcode::kIn) {
      terms.push_back(
          fmt::format("(in {} {})", terms[step.a], Show(expression.sets[step.b]->values())));
    } else if (step.arity() == 1) {
      terms.push_back(fmt::format("({} {})", name, terms[step.a]));
    } else {
      terms.push_back(fmt::format("({} {} {})", name, terms[step.a], terms[step.b]));
    }
  }
  return terms.back();
}

class SqlPlans : public SqlTest {
 protected:
  Expression Bind(const std::string& text) const {
    return PlanOf<SelectPlan>("select " + text + " from t").outputs.at(0).expression;
  }

  void ExpectPrograms(const Cases& cases) const {
    for (const auto& [text, expected] : cases) {
      const Expression program = Bind(text);
      EXPECT_EQ(Show(program, *catalogue().Find("t")), expected) << text;
      EXPECT_EQ(program.Slice(program.root()).code.size(), program.code.size()) << text;
    }
  }

  std::vector<std::string> Names(const std::string& query) const {
    std::vector<std::string> names;
    for (const auto& output : PlanOf<SelectPlan>(query).outputs) names.push_back(output.name);
    return names;
  }

  template <typename Kind>
  Kind WriteOf(std::string_view statement) const {
    return std::get<Kind>(PlanOf<WritePlan>(statement).writes.at(0));
  }
};

TEST_F(SqlPlans, OperatorsBindByPrecedence) {
  ExpectPrograms({
      {"i + id * 2 - 3", "(- (+ i (* id 2)) 3)"},
      {"(i + id) % 2 / 3", "(/ (% (+ i id) 2) 3)"},
      {"-i * +id", "(* (neg i) id)"},
      {"i -1", "(- i 1)"},
      {"i - -1 -- a comment\n /* another */ + 2", "(+ (- i -1) 2)"},
      {"b or not i == 1 and id != 2", "(or b (and (not (= i 1)) (<> id 2)))"},
      {"i + 1 is not null = b", "(= (not (null? (+ i 1))) b)"},
      {"i not between 1 and id + 1 and b", "(and (not (and (>= i 1) (<= i (+ id 1)))) b)"},
      {R"(T."I" <> _Version)", "(<> i _version)"},
  });
}

TEST_F(SqlPlans, LiteralsHaveTheTypeThatHoldsThem) {
  ExpectPrograms({
      {"-9223372036854775808", "-9223372036854775808"},
      {"9223372036854775808", "9223372036854775808d"},
      {std::string(38, '9'), std::string(38, '9') + "d"},
      {std::string(39, '9'), "1e+39f"},
      {"0." + std::string(38, '1'), "0." + std::string(38, '1') + "d"},
      {"1.50", "1.50d"},
      {".5", "0.5d"},
      {"1e5", "100000f"},
      {"'it''s'", "'it''s'"},
      {"X'aB01'", "x'ab01'"},
      {"timestamp '2024-01-31 01:00+01'", "TIMESTAMP '2024-01-31T00:00:00Z'"},
      {"True", "TRUE"},
      {"null", "NULL"},
  });
}

TEST_F(SqlPlans, ArithmeticWidensItsOperands) {
  ExpectPrograms({
      {"i + f", "(+ (DOUBLE i) f)"},
      {"f * 0.1", "(* f 0.1f)"},
      {"i * d", "(* (DECIMAL(38,0) i) d)"},
      {"d / 2", "(/ (DOUBLE d) 2f)"},
      {"d % 2", "(% d 2d)"},
      {"d + null", "(+ d NULL)"},
  });
  EXPECT_EQ(Bind("d * d * 1.5").type(), DecimalType(38, 5));
  EXPECT_EQ(Bind("d - 0.001").type(), DecimalType(38, 3));
  EXPECT_EQ(Bind("-d").type(), DecimalType(38, 2));
}

TEST_F(SqlPlans, AConstantTakesTheOtherOperandsTypeWhereThatIsExact) {
  ExpectPrograms({
      {"f > 10", "(> f 10f)"},
      {"0.1 = f", "(= 0.1f f)"},
      {"f = 9007199254740993", "(= f 9007199254740992f)"},
      {"f = 9007199254740992 + 1", "(= f 9007199254740993)"},
      {"i = 5.0", "(= i 5)"},
      {"i = 5e0", "(= i 5)"},
      {"i < 5.5", "(< (DECIMAL(38,0) i) 5.5d)"},
      {"i < 55e-1", "(< i 5.5f)"},
      {"d > 1.5", "(> d 1.50d)"},
      {"d > 100000000000000", "(> d 100000000000000.00d)"},
      {"d > 1.505", "(> d 1.505d)"},
      {"d > 1e-3", "(> (DOUBLE d) 0.001f)"},
      {"ts >= '2024-01-31'", "(>= ts TIMESTAMP '2024-01-31T00:00:00Z')"},
      {"y = 'a'", "(= y x'61')"},
      {"s = null", "(= s NULL)"},
      {"i < f", "(< i f)"},
      {"d < f", "(< (DOUBLE d) f)"},
  });
}

TEST_F(SqlPlans, InBecomesEqualitiesOrOneSet) {
  ExpectPrograms({
      {"s in ['a', 'b']", "(or (= s 'a') (= s 'b'))"},
      {"i not in (8, null)", "(not (or (= i 8) (= i NULL)))"},
      {"i in (id, 1 + 1)", "(or (= i id) (= i 2))"},
      {"d in (1, 2.5, 3e0, 4, 1.00)", "(in d {1.00d 2.50d 3.00d 4.00d})"},
      {"i in (1, 2.5, null, 4, 5, id)", "(or (or (in i {1 4 5}) NULL) (= i id))"},
      {"i in (.1, .2, .3, .4, .5)", "(in i {})"},
      {"d in (1, 2, 3, 4, 1e36)", "(or (in d {1.00d 2.00d 3.00d 4.00d}) (= (DOUBLE d) 1e+36f))"},
      {"i + 1 in ()", "FALSE"},
      {"i not in []", "TRUE"},
  });
  EXPECT_EQ(Bind("i * id between 1 and 2").code.size(), 8);
}

TEST_F(SqlPlans, ConstantsFoldUnlessTheyFault) {
  ExpectPrograms({
      {"i > 2 * (3 + 4)", "(> i 14)"},
      {"-7 / 2", "-3"},
      {"0.1 + 0.2 = 0.3", "TRUE"},
      {"1 / 4.0", "0.25f"},
      {"3 in (1, 2, 3, 4, 5, 6)", "TRUE"},
      {"null and false", "FALSE"},
      {"null = null", "NULL"},
      {"'2024-01-31' < timestamp '2024-02-01'", "TRUE"},
      {"1 / 0", "(/ 1 0)"},
      {"9223372036854775807 + 1", "(+ 9223372036854775807 1)"},
  });
}

TEST_F(SqlPlans, QueriesThatDifferInConstantsHaveOneShape) {
  const Cases pairs = {
      {"i = 1 and id = 1", "i = 1 and id = 2"},
      {"d between 1 and 1", "d between 0.25 and 1e6"},
      {"f > 10", "f > 2 * 0.5"},
      {"s in ('a', 'a')", "s in ('b', null)"},
      {"i in (1, 2, 3, 4, 5)", "i in (9, 8, 7, 6, 5, 4, 3)"},
  };
  for (const auto& [a, b] : pairs) {
    EXPECT_TRUE(Bind(a).code == Bind(b).code) << a;
    EXPECT_NE(Bind(a).Fingerprint(), Bind(b).Fingerprint()) << a;
  }
}

TEST_F(SqlPlans, OutputsHaveDistinctNames) {
  EXPECT_THAT(Names("SUBSCRIBE * FROM orders;"), ElementsAre("Symbol", "id", "Volume"));
  EXPECT_THAT(
      Names(R"(select o.volume, (id + 1)*2, id as "a""b", id date, _version from orders o)"),
      ElementsAre("Volume", "(id + 1)*2", "a\"b", "date", "_version"));
  EXPECT_THAT(Names("select id, o.*, 1 as ID, 2 id_2 from orders as o"),
              ElementsAre("id", "Symbol", "id_3", "Volume", "ID_4", "id_2"));
}

TEST_F(SqlPlans, CreateTableKnowsTheUsualTypeNames) {
  const auto plan = PlanOf<CreateTablePlan>(
      R"(create table if not exists "My Table" (key bigint, rows varchar(9) not null, date datetime,
         "from" double precision null, n numeric(5), y blob, b boolean, primary key (date, KEY))
         partition by (key))");
  EXPECT_TRUE(plan.if_not_exists);
  const Schema expected{.name = "My Table",
                        .columns = {{"_version", kInt64Type, true},
                                    {"key", kInt64Type, true},
                                    {"rows", kStringType, true},
                                    {"date", kTimestampType, true},
                                    {"from", kDoubleType},
                                    {"n", DecimalType(5, 0)},
                                    {"y", kBytesType},
                                    {"b", kBoolType}},
                        .key = {3, 1},
                        .partition_by = {1}};
  EXPECT_TRUE(plan.schema == expected);
  EXPECT_THAT(catalogue().Find("t")->partition_by, ElementsAre(1));
  EXPECT_TRUE(PlanOf<DropTablePlan>("drop table if exists absent").if_exists);
  EXPECT_EQ(PlanOf<DropTablePlan>("drop table absent").name, "absent");
  EXPECT_EQ(PlanOf<DescribePlan>("describe ORDERS").table->name, "Orders");
}

TEST_F(SqlPlans, InsertedValuesTakeTheirColumnsTypes) {
  const auto plan = WriteOf<InsertPlan>(
      "upsert into t (d, id, f, ts, y) values (1, 2.0, 0.1, '2024-01-31', 'a'), "
      "(2 / 3.0, - 7, 1 + 1, null, x'')");
  EXPECT_EQ(plan.kind, OperationKind::kUpsert);
  EXPECT_THAT(plan.columns, ElementsAre(4, 1, 3, 7, 6));
  std::vector<std::string> rows;
  rows.reserve(plan.rows.size());
  for (const Column& column : plan.rows) rows.push_back(Show(column.view()));
  EXPECT_THAT(rows, ElementsAre("{1.00d 0.67d}", "{2 -7}", "{0.1f 2f}",
                                "{TIMESTAMP '2024-01-31T00:00:00Z' NULL}", "{x'61' x''}"));
  EXPECT_THAT(WriteOf<InsertPlan>("insert into orders values ('ALV', 1, 2)").columns,
              ElementsAre(1, 2, 3));
}

TEST_F(SqlPlans, AssignmentsHaveExactlyTheirColumnsTypes) {
  const auto plan =
      WriteOf<MutationPlan>("update t set d = d + 1, i = f, f = 1, s = null, b = i > 0");
  std::vector<std::string> values;
  for (const auto& [column, value] : plan.assignments) {
    EXPECT_EQ(value.type(), plan.table->columns[column].type);
    values.push_back(Show(value, *plan.table));
  }
  EXPECT_THAT(values,
              ElementsAre("(DECIMAL(12,2) (+ d 1d))", "(INT64 f)", "1f", "NULL", "(> i 0)"));
  EXPECT_EQ(Show(plan.condition, *plan.table), "TRUE");
}

TEST_F(SqlPlans, ATransactionIsOneStatement) {
  const auto plan = PlanOf<WritePlan>(
      "begin; insert into t (id) values (1);; delete from orders where id = 1; commit;");
  EXPECT_TRUE(plan.transaction);
  ASSERT_EQ(plan.writes.size(), 2);
  EXPECT_TRUE(std::get<MutationPlan>(plan.writes[1]).assignments.empty());
  EXPECT_FALSE(PlanOf<WritePlan>("delete from t").transaction);
}

TEST(SplitScript, EndsStatementsOnlyAtBareSemicolons) {
  const Cases cases = {
      {" ; -- nothing; here\n /* nor; here */", ""},
      {"a;b ;\n\n-- c;\nSelect 1 -- d", "[1 a;][1 b;][4 query Select 1]"},
      {R"(a ';''' ";" /*;*/ b; subscribe;)", R"([1 a ';''' ";" /*;*/ b;][1 query subscribe;])"},
      {"BEGIN; a commit;\nb; Commit; c", "[1 BEGIN; a commit;\nb; Commit;][2 c]"},
      {"begin; a; rollback; b;", "[1 begin; a; rollback;][1 b;]"},
      {"begin; a;", "[1 begin; a;]"},
      {"a 'b; c", "[1 a 'b; c]"},
      {"a; /* b;", "[1 a;][1 /* b;]"},
      {"\xff ? $;", "[1 \xff ? $;]"},
  };
  for (const auto& [script, expected] : cases) {
    std::string shown;
    for (const ScriptStatement& statement : SplitScript(script)) {
      shown += fmt::format("[{} {}{}{}]", statement.line, statement.is_query ? "query " : "",
                           statement.text, statement.closed ? ";" : "");
    }
    EXPECT_EQ(shown, expected);
  }
}

TEST(SplitScript, GrowingInputClosesOnlyAtItsEnd) {
  const std::string_view script = "begin; insert into t values (';', /* ; */ 1); -- ;\ncommit;";
  for (size_t size = 1; size <= script.size(); ++size) {
    const std::vector<ScriptStatement> statements = SplitScript(script.substr(0, size));
    ASSERT_EQ(statements.size(), 1) << size;
    EXPECT_EQ(statements[0].closed, size == script.size()) << size;
  }
}

// Each grouping as [keys; aggregates; having], then the outputs and the order. #n is a column of
// the rows that an expression reads.
std::string Pipeline(const SelectPlan& plan) {
  std::vector<std::string> numbers;
  numbers.reserve(20);
  for (int i = 0; i < 20; ++i) numbers.push_back(fmt::format("#{}", i));
  const auto list = [&](const std::vector<SelectPlan::Output>& outputs) {
    std::string text;
    for (const auto& [name, value] : outputs) {
      text += fmt::format(" {}:{}", name, ExpressionText(value, numbers));
    }
    return text;
  };
  std::string text;
  for (const auto& [keys, aggregates, having] : plan.groupings) {
    text += "[" + list(keys) + ";";
    for (const AggregateCall& call : aggregates) {
      text += fmt::format(" {}({}{})", TypeName(call.type), call.distinct ? "distinct " : "",
                          ExpressionText(call.argument, numbers));
    }
    text += "; " + ExpressionText(having, numbers) + "]";
  }
  text += list(plan.outputs);
  for (const auto& [column, descending, nulls_first] : plan.order) {
    text += fmt::format(" {}{}{}", descending ? '>' : '<', column, nulls_first ? "n" : "");
  }
  return text + (plan.unselected != 0 ? fmt::format(" -{}", plan.unselected) : "");
}

TEST_F(SqlPlans, GroupsAndOrderResolveAliasesPositionsAndExpressions) {
  for (const auto& [query, expected] : Cases{
           {"select count(*) n, sum(i) a, sum(d) b, avg(all d) c, min(distinct d) e from t",
            "[; INT64(1) DECIMAL(38,0)(#2) DECIMAL(38,2)(#4) DOUBLE(#4) DECIMAL(12,2)(#4); TRUE]"
            " n:#0 a:#1 b:#2 c:#3 e:#4"},
           {"select (T.I + 1) * 2 x from t group by s, i + 1",
            "[ s:#5 i + 1:#2 + 1;; TRUE] x:#1 * 2"},
           {"select lower(s) k, 'c' c from t group by k, 1, LOWER(s), c",
            "[ k:lower(#5) c:'c';; TRUE] k:#0 c:'c'"},
           {"select -i as i from t group by i", "[ i:#2;; TRUE] i:-#0"},
           {"select max(i) i from t group by s having i > min(i) order by count(distinct f) desc",
            "[ s:#5; INT64(#2) INT64(distinct #3) INT64(#2); #1 > #3] i:#1 count(distinct f):#2 >1 "
            "-1"},
           {"select -i as i, s from t order by i, t.i nulls first, 2 desc, t.s",
            " i:-#2 s:#5 i_2:#2 <0 <2n >1 -1"},
           {"select i + 1 as x from t order by -x, i + 1", " x:#2 + 1 -x:-(#2 + 1) <1 <0 -1"},
           {"select distinct count(*) n from t group by s order by count(*)",
            "[ s:#5; INT64(1); TRUE][ n:#1;; TRUE] n:#0 <0"},
           {"select all i from t", " i:#2"},
       }) {
    EXPECT_EQ(Pipeline(PlanOf<SelectPlan>(query)), expected) << query;
  }
}

TEST_F(SqlPlans, ParametersAreReadLikeLiterals) {
  const std::vector<Value> given = {std::string("2024-01-31"), 1.5, int64_t{20}};
  const auto plan = PlanOf<SelectPlan>(
      "select 1 from t where ts > $1 and d = $2 limit $3 offset $3 * 2", {given});
  EXPECT_EQ(plan.condition.Fingerprint(), Bind("ts > '2024-01-31' and d = 1.50").Fingerprint());
  EXPECT_EQ(plan.window, (Window{.offset = 40, .limit = 20}));
  EXPECT_EQ(PlanOf<SelectPlan>("select 1 from t offset 3").window, Window{.offset = 3});
  EXPECT_EQ(PlanOf<SelectPlan>("select 1 from t order by i").window, std::nullopt);
  const auto write = PlanOf<WritePlan>("delete from t expect $3", {given});
  EXPECT_EQ(std::get<MutationPlan>(write.writes[0]).expected, 20);
}

TEST_F(SqlPlans, AnchorsAreDescribedInTheQuerysTerms) {
  const std::vector<std::string> columns = {"", "id", "i", "f", "d", "s", "y", "ts", "b"};
  for (const auto& [condition, expected] : Cases{
           {"i <> 1", "none: every change is verified"},
           {"i > 0 and abs(f - 1) < 2",
            "none: every change is verified, or sifted if many queries have this shape"},
           {"f >= 0.5 and i between 1 and 2", "box: i BETWEEN 1 AND 2 AND f >= 0.5"},
           {"i > 1 and i < 0", "none needed: no row can match"},
           {"s is null and d > 1.5", "points: s IS NULL; if crowded, interval: d >= 1.50"},
           {"abs(i) in (1, 2, 3, 4, 5, 6, 7)", "points: abs(i) IN (1, 2, 3, 4, 5 and 2 more)"},
           {"ts <= '2024-01-31'", "interval: ts <= '2024-01-31T00:00:00Z'"},
           {"s between 'a' and 'b'", "interval: s BETWEEN 'a' AND 'b'"},
           {"s > 'aaaaaaaö'", R"(interval: s >= 'aaaaaaa\xc3')"},
           {"s ilike '%Foo%bar'", "substring: s contains 'foo' and 'bar'"},
           {"i between 1 and 2 and f between -0.5 and 0.5",
            "box: i BETWEEN 1 AND 2 AND f BETWEEN -0.5 AND 0.5"},
       }) {
    EXPECT_THAT(DescribeAnchors(Bind(condition), columns), ElementsAre(expected));
  }
}

}  // namespace
}  // namespace livegrid::test
