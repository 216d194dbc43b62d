#include <sqlite3.h>

#include <array>
#include <numbers>
#include <random>
#include <utility>
#include <vector>

#include "common/base/limits.h"
#include "common/data/value_text.h"
#include "common/query/evaluator.h"
#include "tests/common/query/sql_fixture.h"

namespace livegrid::test {
namespace {

class SqlFunctions : public SqlTest {
 protected:
  // An expression, and its value as a literal or "fault: " and the start of the cause.
  using Cases = std::vector<std::pair<std::string, std::string>>;

  Expression Bind(const std::string& text) const {
    return PlanOf<SelectPlan>("select " + text + " from t").outputs.at(0).expression;
  }

  void ExpectValues(const Cases& cases) const {
    for (const auto& [text, expected] : cases) {
      const absl::StatusOr<Value> value = EvaluateConstant(Bind(text));
      if (expected.starts_with("fault: ")) {
        EXPECT_THAT("fault: " + ErrorOf(value), testing::StartsWith(expected)) << text;
      } else {
        EXPECT_EQ(value.ok() ? QuoteValue(*value) : ErrorOf(value), expected) << text;
      }
    }
  }

  double Number(const std::string& text) const {
    return std::get<double>(Unwrap(EvaluateConstant(Bind(text))));
  }

  // The columns of `t`, from a list of rows.
  std::vector<Column> Rows(const std::string& values) const {
    std::vector<Column> columns =
        std::get<InsertPlan>(PlanOf<WritePlan>("insert into t values " + values).writes[0]).rows;
    columns.insert(columns.begin(), Column(columns.front()));
    return columns;
  }
};

TEST_F(SqlFunctions, CountAndMapCharactersNotBytes) {
  ExpectValues({
      {"length('größe €😀')", "8"},
      {"length(x'c3b6')", "2"},
      {"upper('zürich ß ωμέγα ⱥ')", "'ZÜRICH ß ΩΜΈΓΑ Ⱥ'"},
      {"lower('ZÜRICH МОСКВА @[ 𐐀')", "'zürich москва @[ 𐐨'"},
      {"substr('aö€😀z', 2, 3)", "'ö€😀'"},
      {"substr('abc', -9223372036854775808, 9223372036854775807)", "'ab'"},
      {"trim('ööaöb€', '€ö')", "'aöb'"},
      {"trim('äa', 'ö')", "'äa'"},
      {"starts_with('größe', 'grö')", "TRUE"},
      {"strpos('größe', 'ße')", "4"},
      {"'é' like '_'", "TRUE"},
      {"'ÉCOLE' ilike 'éc%'", "TRUE"},
      {"'a' || 1 || 2.50 || true", "'a12.50true'"},
      {"x'01' || 'a' = x'0161'", "TRUE"},
      {"'a' || 1 + 2", "'a3'"},
  });
}

// The answers are PostgreSQL's.
TEST_F(SqlFunctions, SplitText) {
  ExpectValues({
      {"split_part('BTC/USD', '/', 1)", "'BTC'"},
      {"split_part('a--b--', '--', 2)", "'b'"},
      {"split_part('a/b', '/', 3)", "''"},
      {"split_part('a/b/c', '/', -1)", "'c'"},
      {"split_part('a/b/c', '/', -3)", "'a'"},
      {"split_part('a/b/c', '/', -4)", "''"},
      {"split_part('abc', '', -1)", "'abc'"},
      {"split_part('abc', '', 2)", "''"},
      {"split_part('', '/', 1)", "''"},
      {"split_part('a', '/', 0)", "fault: split_part()"},
      {"strpos('abc', 'x')", "0"},
      {"strpos('', '')", "1"},
  });
}

TEST_F(SqlFunctions, TakeAnglesInRadians) {
  EXPECT_EQ(Number("radians(180)"), std::numbers::pi);
  EXPECT_NEAR(Number("sin(radians(30)) + cos(radians(60)) + tan(radians(45))"), 2, 1e-12);
  EXPECT_NEAR(Number("degrees(asin(0.5) + acos(0.5) + atan(1))"), 30 + 60 + 45, 1e-12);
  EXPECT_NEAR(Number("degrees(atan2(-1, -1))"), -135, 1e-12);
  ExpectValues({{"asin(1.1)", "fault: asin()"}, {"acos(-1.1)", "fault: acos()"}});
}

TEST_F(SqlFunctions, ComputeWithIntervals) {
  const std::string taken = "(timestamp '2024-01-31 09:31' - timestamp '2024-01-31 09:30:05.25')";
  ExpectValues({
      {taken + " / interval '1s'", "54.75"},
      {taken + " between '54s' and interval '1m'", "TRUE"},
      {taken + " > 0", "TRUE"},
      {"abs(-" + taken + ") % '10s' = interval '4.75s'", "TRUE"},
      {"extract(epoch from " + taken + " / 2.0)", "27.375"},
      {"timestamp '2024-01-01' + 0.29e0 * interval '1s'", "'2024-01-01T00:00:00.290Z'"},
      {"timestamp '2024-01-01' + coalesce(null, interval '1h', 0)", "'2024-01-01T01:00:00Z'"},
      {"timestamp '2024-01-01' + -interval '1h30m'", "'2023-12-31T22:30:00Z'"},
      {"timestamp '2024-01-01' + 1e30 * interval '1s'", "fault: overflow"},
      {"timestamp '2024-01-01' + null", "NULL"},
  });
}

// The answers are those of PostgreSQL's date_bin, from 2000-01-03.
TEST_F(SqlFunctions, PutTimesInBuckets) {
  ExpectValues({
      {"time_bucket(interval '5m', timestamp '2024-01-31 09:39:59.9')", "'2024-01-31T09:35:00Z'"},
      {"time_bucket('5m', '2024-01-31 09:40')", "'2024-01-31T09:40:00Z'"},
      {"time_bucket('7m', '1969-12-31 23:58')", "'1969-12-31T23:52:00Z'"},
      {"time_bucket('1w', '2021-01-03')", "'2020-12-28T00:00:00Z'"},
      {"time_bucket('52w', '1677-09-22')", "fault: overflow"},
      {"time_bucket('0s', '2024-01-31')", "fault: time_bucket()"},
  });
}

TEST_F(SqlFunctions, MatchPatterns) {
  ExpectValues({
      {"'a' like 'a%a'", "FALSE"},
      {"'a\nb' like 'a_b'", "TRUE"},
      {"'axb' ilike 'a.b'", "FALSE"},
      {"'50%' like '50!%' escape '!'", "TRUE"},
      {"'500' like '50!%' escape '!'", "FALSE"},
      {R"('a\b' like 'a\b')", "TRUE"},
      {"'ALV' not like 'a%'", "TRUE"},
      {"'order-17' ~ '[0-9]+$'", "TRUE"},
      {"'order-17' !~ '^[0-9]'", "TRUE"},
      {"'a' like null", "NULL"},
  });
}

TEST_F(SqlFunctions, RoundHalfAwayFromZeroAndKeepDecimalsExact) {
  ExpectValues({
      {"round(2.5)", "3"},
      {"round(-2.5e0)::int", "-3"},
      {"round(2.675e0, 2)", "2.68"},
      {"round(1.005, 2)", "1.01"},
      {"round(1.5, 3)", "1.5"},
      {"round(1250.75, -2)", "1300"},
      {"round(-1250, -2)", "-1300"},
      {"round(1.5e300, -300) = 2e300", "TRUE"},
      {"round(5, -9223372036854775808)", "0"},
      {"round(9223372036854775807, -1)", "fault: overflow"},
      {"floor(-1.25)", "-2"},
      {"ceil(-1.25)", "-1"},
      {"ceil(1.00)", "1"},
      {"floor(-0.5e0)::int", "-1"},
      {"abs(-0.10)", "0.10"},
      {"abs(-9223372036854775808)", "fault: overflow"},
      {"sqrt(2.25) = 1.5 and pow(2, 10) = 1024 and ln(1) = 0 and exp(0) = 1", "TRUE"},
      {"sqrt(-1)", "fault: sqrt()"},
      {"ln(0)", "fault: ln()"},
      {"log10(0)", "fault: log10()"},
      {"pow(-8, 0.5)", "fault: pow()"},
      {"pow(0, -1)", "fault: division by zero"},
      {"exp(1000)", "fault: overflow"},
  });
}

TEST_F(SqlFunctions, CastBetweenTypes) {
  ExpectValues({
      {"cast(-1.9 as int)", "-1"},
      {"cast(1.9e0 as integer)", "1"},
      {"cast(1e19 as int)", "fault: overflow"},
      {"cast(9223372036854775808 as int)", "fault: overflow"},
      {"cast(' 42 ' as int)", "42"},
      {"cast('4x' as int)", "fault: a CAST of text"},
      {"cast('nan' as double)", "fault: a CAST of text"},
      {"cast(1.005 as decimal(4,2))", "1.01"},
      {"cast('-1.005' as decimal(4,2))", "-1.01"},
      {"cast('0.005' as decimal(4,2))", "0.01"},
      {"cast('1e-70' as decimal(4,2))", "0.00"},
      {"cast('1e2' as decimal(4,2))", "fault: overflow"},
      {"cast(12.50 as text)", "'12.50'"},
      {"0.5::bool", "TRUE"},
      {"true::decimal(2,1)", "1.0"},
      {"'false'::bool", "FALSE"},
      {"x'c3b6'::string", "'ö'"},
      {"x'ff'::string", "fault: a CAST to STRING"},
      {"timestamptz '1970-01-01 01:00:01.5+01'::text", "'1970-01-01T00:00:01.500Z'"},
      {"cast(interval '1.5s' as int)", "1500000000"},
      {"cast(null as text) is null", "TRUE"},
  });
}

// The days of the week and the week numbers are those that `date -u` prints.
TEST_F(SqlFunctions, TakeTimesApart) {
  const std::string time = "timestamp '2021-01-03 13:45:59.123456789'";
  Cases cases = {
      {"date_trunc('day', timestamp '1969-12-31 23:59:59')", "'1969-12-31T00:00:00Z'"},
      {"date_trunc('quarter', '2024-08-31')", "'2024-07-01T00:00:00Z'"},
      {"date_trunc('year', timestamp '1677-12-01')", "fault: overflow"},
      {"extract(second from timestamp '1969-12-31 23:59:58.5')", "58"},
      {"extract(doy from timestamp '2024-12-31')", "366"},
      {"extract(week from timestamp '2024-12-31')", "1"},
      {"extract(epoch from interval '1m 500ms')", "60.5"},
      {"epoch_ms(timestamp '1969-12-31 23:59:59.9995')", "-1"},
      {"epoch_ms(1700000000123)", "'2023-11-14T22:13:20.123Z'"},
      {"epoch_us(epoch_ns(-1))", "-1"},
      {"epoch_ns(epoch_us(1700000000123456))", "1700000000123456000"},
      {"epoch_us(9223372036854775807)", "fault: overflow"},
      {"to_timestamp(1700000000)", "'2023-11-14T22:13:20Z'"},
      {"to_timestamp(1700000000.000000001)", "'2023-11-14T22:13:20.000000001Z'"},
      {"to_timestamp(1.7000000001e9)", "'2023-11-14T22:13:20.100Z'"},
      {"to_timestamp(1700000000000)", "fault: overflow"},
      {"timestamp '2024-02-28' + interval '1.5 days'", "'2024-02-29T12:00:00Z'"},
      {"2 * interval 1 week + timestamp '2024-01-01'", "'2024-01-15T00:00:00Z'"},
      {"timestamp '2024-01-01' - interval '-90' minutes", "'2024-01-01T01:30:00Z'"},
      {"timestamp '2024-01-01' - '1h30m'", "'2023-12-31T22:30:00Z'"},
      {"(timestamp '2024-03-01' - '2024-02-01') / interval '1 day'", "29"},
      {"timestamp '2262-01-01' + interval '52w'", "fault: overflow"},
  };
  for (const auto& [unit, part] : Cases{{"year", "2021"},
                                        {"quarter", "1"},
                                        {"month", "1"},
                                        {"week", "53"},
                                        {"day", "3"},
                                        {"dow", "0"},
                                        {"isodow", "7"},
                                        {"hour", "13"},
                                        {"minute", "45"},
                                        {"second", "59"}}) {
    cases.emplace_back(fmt::format("extract({} from {})", unit, time), part);
  }
  for (const auto& [unit, start] : Cases{{"year", "2021-01-01T00:00:00"},
                                         {"month", "2021-01-01T00:00:00"},
                                         {"week", "2020-12-28T00:00:00"},
                                         {"HOUR", "2021-01-03T13:00:00"},
                                         {"minute", "2021-01-03T13:45:00"},
                                         {"second", "2021-01-03T13:45:59"},
                                         {"millisecond", "2021-01-03T13:45:59.123"},
                                         {"microsecond", "2021-01-03T13:45:59.123456"}}) {
    cases.emplace_back(fmt::format("date_trunc('{}', {})", unit, time), "'" + start + "Z'");
  }
  ExpectValues(cases);
}

TEST_F(SqlFunctions, ReadScalarsOutOfJson) {
  const auto at = [](std::string_view path) {
    return fmt::format(
        R"(json_value('{{"a": {{"b": [1.50 , "\u00f6\"", true, null]}}, "k.\u0041": 123456789012345678901}}', '{}'))",
        path);
  };
  ExpectValues({
      {at("$.a.b[0]"), "'1.50'"},
      {at("$.a.b[1]"), "'ö\"'"},
      {at("$.a.b[2]"), "'true'"},
      {at("$.a.b[3]"), "NULL"},
      {at("$.a.b[4]"), "NULL"},
      {at("$.a"), "NULL"},
      {at("$.a[0]"), "NULL"},
      {at("$.a.b[0].c"), "NULL"},
      {at("$.missing"), "NULL"},
      {at("$.\"k.A\""), "'123456789012345678901'"},
      {"json_value('\"alone\"', '$')", "'alone'"},
      {"json_value('', '$')", "fault: json_value() of text"},
      {"json_value('hello', '$.a')", "fault: json_value() of text"},
      {"json_value('{\"a\": tru}', '$.a')", "fault: json_value() of text"},
      {"json_value('{\"a\" 1}', '$.a')", "fault: json_value() of text"},
  });
}

TEST_F(SqlFunctions, MeasureAlongGreatCircles) {
  constexpr double kDegree = 6'371'008.8 * std::numbers::pi / 180;
  EXPECT_NEAR(Number("distance_m(0, 0, 90, 17)"), 90 * kDegree, 1e-3);
  EXPECT_NEAR(Number("distance_m(0, 179.5, 0, -179.5)"), kDegree, 1e-3);
  EXPECT_NEAR(Number("distance_m(89, 0, 89, 180)"), 2 * kDegree, 1e-3);
  EXPECT_NEAR(Number("distance_m(0, 0, 45, 45)"), 60 * kDegree, 1e-3);  // cos 45 cos 45 = cos 60
  ExpectValues({{"distance_m(91, 0, 0, 0)", "fault: a latitude"}});
}

TEST_F(SqlFunctions, HaveOnlyTheFaultsOfBranchesThatAreTaken) {
  ExpectValues({
      {"case when true then 1 else 1 / 0 end", "1"},
      {"case when true then 1 when 1 / 0 = 1 then 2 end", "1"},
      {"case when false then 1 else ln(0) end", "fault: ln()"},
      {"case when 1 / 0 = 1 then 1 else 2 end", "fault: division by zero"},
      {"case when false then sqrt(-1) else ln(0) end", "fault: ln()"},
      {"coalesce(1, 1 / 0)", "1"},
      {"coalesce(1 / 0, 1)", "fault: division by zero"},
      {"true and coalesce(1 / 0, 1) = 1", "fault: division by zero"},
      {"false and coalesce(1 / 0, 1) = 1", "FALSE"},
      {"least(3, null, 2.5)", "2.5"},
      {"greatest('b', 'abc', null)", "'b'"},
      {"coalesce(null, '2024-01-01', timestamp '2000-01-01')", "'2024-01-01T00:00:00Z'"},
  });
  const std::vector<Column> row =
      Rows("(1, 0, 0, case when true then 0 else 1 / 0 end, '(', null, null, null)");
  Evaluator evaluator;
  const Shape shape(Bind("coalesce(1 / i, 7) + case when 'a' ~ s then 1 else 10 end"));
  const Operand& result = evaluator.Run(shape, Lanes::Repeat(0), ViewsOf(row), Lanes::From(0), 1);
  EXPECT_EQ(result.cells.Int(0), 17) << "in a query, a fault is only a NULL";
  EXPECT_TRUE(result.faults.Test(0));
}

TEST_F(SqlFunctions, MakeTextOnlyUpToTheLimit) {
  const std::string half = "'" + std::string(limits::kComputedTextBytes / 2, 'a') + "'";
  ExpectValues({
      {fmt::format("length({0} || {0})", half), std::to_string(limits::kComputedTextBytes)},
      {fmt::format("{0} || {0} || 'a'", half), "fault: computed text over the limit of 32 KiB"},
      {fmt::format("replace({0}, 'a', {0})", half), "fault: computed text over the limit"},
      {fmt::format("trim('a', {})", half), "fault: characters to trim over the limit"},
  });
}

TEST_F(SqlFunctions, ShareAShapeWhenOnlyConstantsDiffer) {
  const auto bind = [&](std::string_view pattern, int start) {
    return Bind(fmt::format("s like '{}' and substr(s, {}) <> ''", pattern, start));
  };
  const Expression first = bind("a%", 1);
  EXPECT_EQ(first.code, bind("%_b", 9).code);
  EXPECT_NE(first.Fingerprint(), bind("b%", 1).Fingerprint());
  Shape shape(first);
  for (const auto& member : {bind("x%", 1), bind("%c", 9), bind("%_c", 3)}) shape.Add(member);
  shape.SwapRemove(1);
  const std::vector<Column> row = Rows("(1, 0, 0, 0, 'abc', null, null, null)");
  EXPECT_EQ(
      Evaluator().Run(shape, Lanes::From(0), ViewsOf(row), Lanes::Repeat(0), 3).truth.words[0],
      0b011);
}

// Runs `statements` in a fresh SQLite, and returns the first column of their rows.
std::vector<std::string> AskSqlite(const std::string& statements) {
  sqlite3* database = nullptr;
  sqlite3_open(":memory:", &database);
  std::vector<std::string> values;
  const auto keep = [](void* out, int /*columns*/, char** row, char** /*names*/) {
    static_cast<std::vector<std::string>*>(out)->emplace_back(*row != nullptr ? *row : "(null)");
    return 0;
  };
  EXPECT_EQ(sqlite3_exec(database, statements.c_str(), keep, &values, nullptr), SQLITE_OK)
      << sqlite3_errmsg(database);
  sqlite3_close(database);
  return values;
}

TEST_F(SqlFunctions, AgreeWithSqliteOverSeveralTilesOfRandomRows) {
  constexpr size_t kRows = (2 * kTileLanes) + 37;
  std::mt19937 random(1);
  const auto text = [&](size_t longest) {
    constexpr std::array kCharacters = {"a", "b", "a", "ö", " ", "%", "_", "€"};
    std::string made = "'";
    for (size_t n = random() % longest; n > 0; --n) made += kCharacters[random() % 8];
    return random() % 10 == 0 ? "null" : made + "'";
  };
  std::string rows;
  for (size_t id = 0; id < kRows; ++id) {
    rows += fmt::format(
        "{}({}, {}, {}, null, {}, {}, null, {})", id == 0 ? "" : ",", id,
        random() % 8 == 0 ? "null" : std::to_string(static_cast<int>(random() % 25) - 12),
        (static_cast<int>(random() % 100) - 50) / 4.0, text(16), "cast(" + text(4) + " as blob)",
        std::array{"true", "false", "null"}[random() % 3]);
  }
  const std::vector<Column> columns = Rows(rows);
  const std::string table =
      "pragma case_sensitive_like = on; create table t (id, i, f, d, s, y, ts, b); "
      "insert into t values " +
      rows + ";";
  Evaluator evaluator;
  for (const char* expression : {"length(s)",
                                 "substr(s, i)",
                                 "substr(s, i, id % 9 - 4)",
                                 "trim(s)",
                                 "ltrim(s, 'aö')",
                                 "rtrim(s, cast(y as text))",
                                 "replace(s, 'a', 'öö')",
                                 "replace(s, cast(y as text), '<>') || cast(y as text)",
                                 "s || '-' || i || s",
                                 "s || 'a' = 'a' || s",
                                 "s like '%a%b%'",
                                 "s like 'a%_ö%'",
                                 "s like '%' || cast(y as text) || '%'",
                                 "s like '%a_%' escape 'a'",
                                 "abs(i)",
                                 "sign(i) + sign(f)",
                                 "b is true",
                                 "b is not false",
                                 "i > 0 is false",
                                 "i is distinct from nullif(id % 3, 0)",
                                 "s is not distinct from nullif(s, 'a')",
                                 "i is not distinct from null",
                                 "cast(f as integer)",
                                 "cast(round(f) as integer)",
                                 "cast(floor(f) as integer)",
                                 "coalesce(s, cast(y as text), 'neither of them')",
                                 "nullif(i, id % 5)",
                                 "coalesce(b, i > 0)",
                                 "case when b then s when i > 0 then 'a positive number' end",
                                 "case i when 1 then b when 2 then not b else i < 0 end",
                                 "case when i = 0 then -1 else 100 / i end",
                                 "coalesce(100 / i, -1)"}) {
    Column values(kStringType);
    const bool is_bool = Bind(expression).type() == kBoolType;
    const Shape shape(Bind(fmt::format("({}){}::text", expression, is_bool ? "::int" : "")));
    evaluator.Compute(shape, ViewsOf(columns), 0, kRows, values);
    const std::vector<std::string> expected =
        AskSqlite(fmt::format("{} select {} from t", table, expression));
    ASSERT_EQ(expected.size(), kRows);
    for (size_t row = 0; row < kRows; ++row) {
      ASSERT_EQ(values.view().IsNull(row) ? "(null)" : values.view().Text(row), expected[row])
          << expression << " in row " << row;
    }
  }
}

}  // namespace
}  // namespace livegrid::test
