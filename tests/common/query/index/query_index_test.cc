#include "common/query/index/query_index.h"

#include <hwy/targets.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <random>
#include <set>
#include <tuple>

#include "common/data/value_text.h"
#include "common/query/evaluator.h"
#include "tests/common/query/sql_fixture.h"
#include "tests/common/query/targets.h"

namespace livegrid::test {
namespace {

class Index : public SqlTest {
 protected:
  Expression Condition(const std::string& text) const {
    return PlanOf<SelectPlan>("select 1 from t where " + text).condition;
  }

  // The columns of `t`, from a list of (i, f, d, s).
  std::vector<Column> Rows(const std::vector<std::string>& rows) const {
    std::string insert = "insert into t (id, y, ts, b, i, f, d, s) values ";
    for (const std::string& row : rows) insert += "(0, null, null, null, " + row + "),";
    insert.pop_back();
    const auto plan = std::get<InsertPlan>(PlanOf<WritePlan>(insert).writes[0]);
    std::vector<Column> columns(plan.table->columns.size(), plan.rows[0]);
    for (size_t i = 0; i < plan.columns.size(); ++i) columns[plan.columns[i]] = plan.rows[i];
    return columns;
  }

  struct Outcome {
    std::vector<Match> matches;
    uint64_t candidates = 0;
  };
  static Outcome MatchAll(QueryIndex& index, const Changes& changes) {
    Outcome outcome;
    std::vector<Match> matches;
    for (uint32_t first = 0; first < changes.kinds.size();) {
      const QueryIndex::Slice slice = index.MatchFrom(changes, first, matches);
      outcome.matches.insert(outcome.matches.end(), matches.begin(), matches.end());
      outcome.candidates += slice.candidates;
      first = slice.end;
    }
    return outcome;
  }

  // The candidates and the matches of one added row among 2,000 queries, each `pattern` formatted
  // with its number, that plus one, and its remainder and quotient by 50.
  std::pair<uint64_t, size_t> Count(std::string_view pattern, const std::string& row) const {
    QueryIndex index;
    for (int n = 0; n < 2000; ++n) {
      index.Add(Condition(fmt::format(fmt::runtime(pattern), n, n + 1, n % 50, n / 50)));
    }
    const std::vector<Column> columns = Rows({row});
    const std::vector kinds = {ChangeKind::kAdd};
    const Outcome outcome = MatchAll(index, Changes::Of({}, kinds, ViewsOf(columns)));
    return {outcome.candidates, outcome.matches.size()};
  }
};

using testing::Le;
using testing::Pair;

TEST_F(Index, PointsProposeOnlyTheQueriesThatNameTheValue) {
  EXPECT_THAT(Count("i = {0}", "7, 0, 0, ''"), Pair(1, 1));
  EXPECT_THAT(Count("i in ({0}, {1}, -1, -2, -3)", "7, 0, 0, ''"), Pair(2, 2));
  EXPECT_THAT(Count("i = {2} and s = 'k{3}'", "7, 0, 0, 'k3'"), Pair(1, 1));
  EXPECT_THAT(Count("lower(s) = 'k{0}'", "0, 0, 0, 'K3'"), Pair(1, 1));
  EXPECT_THAT(Count("s like 'k{0}'", "0, 0, 0, 'k3'"), Pair(1, 1));
}

TEST_F(Index, IntervalsProposeOnlyThoseThatHoldTheValue) {
  EXPECT_THAT(Count("i between {0} and {1}", "7, 0, 0, ''"), Pair(2, 2));
  EXPECT_THAT(Count("f > {0}", "0, 9.5, 0, ''"), Pair(10, 10));
  EXPECT_THAT(Count("not (d < {0}.5)", "0, 0, 3, ''"), Pair(3, 3));
}

TEST_F(Index, AnOrProposesTheUnionOfItsBranchesEachOnce) {
  EXPECT_THAT(Count("i = {0} or f between {0} and {1}", "7, 100.5, 0, ''"), Pair(2, 2));
  EXPECT_THAT(Count("i = {0} or f between {0} and {1}", "7, 7.5, 0, ''"), Pair(1, 1));
}

TEST_F(Index, AnEqualityThatAllQueriesShareDoesNotProposeThemAll) {
  EXPECT_THAT(Count("s = 'MyCompany' and i = {0}", "700, 0, 0, 'MyCompany'"), Pair(1, 1));
  EXPECT_THAT(Count("s = 'MyCompany' and i between {0} and {1}", "700, 0, 0, 'MyCompany'"),
              Pair(Le(10), 2));
  EXPECT_THAT(Count("i = 1 and s like '%<{0}>%'", "1, 0, 0, 'a <700> b'"), Pair(Le(10), 1));
}

TEST_F(Index, PrefixesProposeOnlyThoseThatTheTextStartsWith) {
  for (const char* query : {"s like 'k{0}%'", "starts_with(s, 'k{0}')", "s ~ '^k{0}.*'"}) {
    EXPECT_THAT(Count(query, "0, 0, 0, 'k123 k7'"), Pair(3, 3)) << query;
  }
  EXPECT_THAT(Count("s like 'customer/{0}/%'", "0, 0, 0, 'customer/123/a'"), Pair(Le(3), 1));
}

TEST_F(Index, SubstringsProposeOnlyThoseThatTheTextContains) {
  const std::string row = "0, 0, 0, 'see <12> and <345>, then <12> again: ЖУК77.'";
  EXPECT_THAT(Count("s like '%<{0}>%'", row), Pair(2, 2));
  EXPECT_THAT(Count("s ilike '%жук{0}.%'", row), Pair(1, 1));
  EXPECT_THAT(Count("s ~ '[a-z]+ <{0}>'", row), Pair(2, 2));
  EXPECT_THAT(Count("s ~ '<{0}>|(?i)жук{0}\\.'", row), Pair(3, 3));
  EXPECT_THAT(Count("s like '%and%<{0}>%'", row), Pair(Le(20), 2));
}

TEST_F(Index, ADistanceProposesOnlyTheBoxesAroundThePoint) {
  // The centres are a degree apart, which is more than 80 km here.
  EXPECT_THAT(Count("distance_m(d, f, {3}, {2}) < 30000", "0, 7.1, 20.1, ''"), Pair(1, 1));
  EXPECT_THAT(Count("30000 >= distance_m({3}, {2}, d, f)", "0, 7.25, 20.25, ''"), Pair(1, 0));
  EXPECT_THAT(Count("distance_m(d, f, {3}, 180 - {2}) < 30000", "0, -179.9, 20, ''"), Pair(1, 1));
}

TEST_F(Index, ThousandsOfQueriesThatMatchNothingCostNothing) {
  for (const char* query :
       {"i = {0}", "i > {0}", "s like 'x{0}%'", "s ilike '%x{0}%'", "s ~ 'x{0}$'",
        "distance_m(d, f, {3}, {2}) < 1000", "i = {0} and false", "i + {0} = null"}) {
    EXPECT_THAT(Count(query, "-1, -1, 1, 'some text 17'"), Pair(0, 0)) << query;
  }
  EXPECT_THAT(Count("i <> {0}", "7, 0, 0, ''"), Pair(2000, 1999)) << "nothing anchors this";
}

TEST_F(Index, TheSecondBoundOfARangeNarrowsItToo) {
  EXPECT_THAT(Count("i > {0} and f between {3} and {3}.5", "120, 2.25, 0, ''"), Pair(20, 20));
}

TEST_F(Index, ArithmeticOnEachQuerysOwnConstantsIsSiftedAndNotVerified) {
  for (const char* query : {
           "f * {1} + i * {2} between 2100 + 5 * {2} and 2101 + 5 * {2}",
           "d * {1}.0 - i = 1395",
           "abs(f / {1} - 3.0 / 700) < 0.000001",
           "(f - {3}) * (f - {3}) + (i - {2}) * (i - {2}) < 0.5",
           "not (i * {1} <> 3500 and f * {1} > -1)",
           "i > -{1} and i * {1} between 3499 and 3501",
       }) {
    EXPECT_THAT(Count(query, "5, 3, 2, ''"), Pair(Le(16), 1)) << query;
    EXPECT_THAT(Count(query, "null, null, null, ''"), Pair(Le(16), 0)) << query;
  }
}

TEST_F(Index, WideIntervalsGiveWayToASieveOnlyIfThatDoesBetter) {
  constexpr size_t kRows = 16;
  const std::vector<Column> columns = Rows(std::vector<std::string>(kRows, "5, 3, 2, 'a'"));
  const std::vector kinds(kRows, ChangeKind::kAdd);
  const Changes rows = Changes::Of({}, kinds, ViewsOf(columns));
  for (const auto& [rest, fewest, most] :
       {std::tuple("i * {0} + f = 353", 1, 16), {"{0} % (i + 400) = i + 65", 90, 110}}) {
    QueryIndex index;
    std::vector<QueryId> queries;
    const auto add = [&, rest = rest](int n, int least_f) {
      const std::string condition = "f between {1} and 1000 and " + std::string(rest);
      queries.push_back(index.Add(Condition(fmt::format(fmt::runtime(condition), n, least_f))));
    };
    for (int n = 2; n < 400; ++n) add(n, n < 100 ? 1 : 500);
    EXPECT_GT(MatchAll(index, rows).candidates / kRows, 90) << rest;
    for (int i = 0; i < 100; ++i) ASSERT_EQ(MatchAll(index, rows).matches.size(), kRows) << rest;
    add(70, 1);
    const Outcome settled = MatchAll(index, rows);
    EXPECT_EQ(settled.matches.size(), 2 * kRows) << rest;
    EXPECT_THAT(settled.candidates / kRows, Le(most)) << rest;
    EXPECT_GE(settled.candidates / kRows, fewest) << rest;

    std::vector<Match> matches;
    const uint64_t work = index.MatchFrom(rows, 0, matches).work;
    for (int n = 100; n < 2000; ++n) add(n, 500);
    EXPECT_EQ(index.MatchFrom(rows, 0, matches).work, work) << "later ones have their anchors";
    for (const QueryId query : queries) index.Remove(query);
    EXPECT_EQ(MatchAll(index, rows).candidates, 0) << rest;
  }
}

TEST_F(Index, RemovedQueriesCostNothingAndTheirIdsAreFreeAtOnce) {
  const std::vector<Column> columns = Rows({"1, 1, 1, 'text'"});
  const std::vector kinds = {ChangeKind::kAdd};
  for (const char* text : {"i = 1", "f > 0", "i = 1 and s like '%ex%'", "i * 2 - f * 3 <> 0"}) {
    const Expression condition = Condition(text);
    QueryIndex index;
    for (int n = 0; n < 1000; ++n) index.Add(condition);
    for (uint32_t n = 0; n < 1000; n += 4) index.Remove(QueryId{n});
    EXPECT_EQ(MatchAll(index, Changes::Of({}, kinds, ViewsOf(columns))).candidates, 750) << text;
    EXPECT_EQ(Raw(index.Add(condition)) % 4, 0) << text;
    EXPECT_LT(Raw(index.Add(condition)), 1000) << text;
  }
}

TEST_F(Index, RowsThatEveryQueryMatchesComeInBoundedSlicesAndInOrder) {
  const std::vector<Column> columns = Rows(std::vector<std::string>(100, "1, 1, 1, ''"));
  const std::vector kinds(100, ChangeKind::kAdd);
  const Changes changes = Changes::Of({}, kinds, ViewsOf(columns));
  const std::array conditions = {Condition("i = 1"), Condition("f between 0 and 2"),
                                 Condition("i * 2 > f")};
  // Either the anchors or the sieve reach the limit first.
  for (const auto& copies : {std::array{1000, 1000, 20}, std::array{10, 10, 2000}}) {
    QueryIndex index;
    for (size_t i = 0; i < conditions.size(); ++i) {
      for (int n = 0; n < copies[i]; ++n) index.Add(conditions[i]);
    }
    std::vector<Match> matches;
    EXPECT_LT(index.MatchFrom(changes, 0, matches).candidates, 100'000);
    matches = MatchAll(index, changes).matches;
    EXPECT_EQ(matches.size(), 100 * index.size());
    EXPECT_TRUE(std::ranges::is_sorted(matches, {}, &Match::row));
  }
}

// Conditions and rows over few values, so that they often meet, and at the edges.
class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {}

  size_t Below(size_t bound) { return random_() % bound; }
  std::string Pick(std::initializer_list<const char*> from) {
    return from.begin()[Below(from.size())];
  }

  std::string Row() {
    const auto or_null = [&](const std::string& value) { return Below(12) == 0 ? "null" : value; };
    return fmt::format("{}, {}, {}, {}", or_null(Integer()), or_null(Longitude()),
                       or_null(Latitude()), or_null("'" + Text(7) + "'"));
  }

  std::string Condition(int depth) {
    if (depth == 0 || Below(3) == 0) return Test();
    if (Below(6) == 0) return "not (" + Condition(depth - 1) + ")";
    return fmt::format("({} {} {})", Condition(depth - 1), Pick({"and", "and", "or"}),
                       Condition(depth - 1));
  }

 private:
  std::string Integer() {
    return Pick({"0", "1", "2", "-1", "5", "9223372036854775807", "-9223372036854775808"});
  }
  std::string Latitude() {
    return Pick({"90", "89.99", "89", "60", "0.5", "0", "-75", "-90", "91"});
  }
  std::string Longitude() {
    return Pick({"180", "179.9", "170", "90", "1", "0", "-0.5", "-100", "-179.5", "-180"});
  }
  // The Kelvin sign and the long s are cases of k and s.
  std::string Letter() {
    return Pick({"a", "b", "a", "A", "k", "\u212a", "\u017f", "S", "ö", "Ö", "abababab"});
  }
  std::string Text(size_t longest, std::initializer_list<const char*> specials = {}) {
    std::string text;
    for (size_t n = Below(longest); n > 0; --n) {
      text += Letter();
      if (specials.size() != 0 && Below(2) == 0) text += Pick(specials);
    }
    return text;
  }

  std::string Test() {
    const std::string compare = Pick({"=", "<>", "<", "<=", ">", ">="});
    switch (Below(12)) {
      case 0:
        return fmt::format("{} {} {}", Pick({"i", "i", "abs(i)", "i + 1"}), compare, Integer());
      case 1:
        return fmt::format("{} {} {}", Longitude(), compare, Pick({"f", "d"}));
      case 2:
        return fmt::format("{} {} '{}'", Pick({"s", "lower(s)"}), compare, Text(4));
      case 3:
        return fmt::format("i in ({}, {}, 7, 8, {})", Integer(), Integer(), Pick({"9", "null"}));
      case 4:
        return Pick({"i is null", "s is not null", "i = 1", "i = 1"});
      case 5:
        return fmt::format("f between {} and {} and i between 0 and 2", Longitude(), Longitude());
      case 6:
        return fmt::format("starts_with(s, '{}')", Text(4));
      case 7:
      case 8:
        return fmt::format("s {} '{}{}{}'", Pick({"like", "ilike"}), Pick({"", "%"}),
                           Text(4, {"%", "_"}), Pick({"", "%", "%"}));
      case 9:
        return fmt::format("s ~ '{}{}'", Pick({"", "^", "^", "(?i)", "(?i)^"}),
                           Text(5, {"*", "?", "+", "{0,2}", "|", ".", "[ak]", "(a|öb)", "(?i)*",
                                    "\\Q\\E?", "\\b", "\\.?", "$"}));
      default:
        return fmt::format("distance_m(d, f, {}, {}) {} {}", Latitude(), Longitude(),
                           Pick({"<", "<=", "<=", ">"}),
                           Pick({"-1", "0", "2e3", "7e4", "12e4", "1e6", "4e6", "99e5", "21e6"}));
    }
  }

  std::mt19937 random_;
};

// Thousands of boxes, which often share bounds, so that trees grow deep and shrink again.
class Boxes : public Generator {
 public:
  using Generator::Generator;

  std::string Row() { return fmt::format("{}, {}, 0, ''", Below(3), Below(1100)); }
  std::string Condition(int /*depth*/) {
    const size_t low = Below(1000);
    const std::string range = Below(8) == 0 ? fmt::format("f < {}", low / 8)
                                            : fmt::format("f between {} and {}", low,
                                                          low + Below(Below(9) == 0 ? 300 : 4));
    return range + Pick({"", "", " and i > 0", " and i in (0, 1)", " or f between 7 and 9"});
  }
};

// A few shapes of arithmetic. Half the comparisons are a tie on some row, as the evaluator rounds
// it, and numbers are often too close, large or small for single precision.
class Formulas : public Generator {
 public:
  using Solve = std::function<std::string(const std::string& formula, const std::string& row)>;

  Formulas(uint32_t seed, Solve solve) : Generator(seed), solve_(std::move(solve)) {
    for (std::string& row : rows_) {
      row = fmt::format("{}, {}, {}, ''", Below(12) == 0 ? "null" : Whole(), Real(), Fixed());
    }
    for (auto& [formula, test] : shapes_) {
      formula = fmt::format("{} {} {}", Formula(2), Pick({"+", "-", "*"}), Formula(1));
      test = Pick({"{0} between {1} and {2}", "{0} = {1}", "{0} <= {1}", "not ({1} > {0})",
                   "{0} not between {1} and {2}", "abs({0} - {1}) <= 0", "abs({0}) >= {1}",
                   "{0} = {1} or i * 3 > f", "{0} >= {1} and d * 2 < f and i <> 1",
                   "not ({0} <> {1} or {0} is null)", "{0} - f < {1} - i"});
    }
  }

  std::string Row() { return rows_[Below(rows_.size())]; }
  std::string Condition(int /*depth*/) {
    const auto& [shape, test] = shapes_[Below(shapes_.size())];
    std::string formula;
    for (const char c : shape) {
      formula += c == 'W' ? Whole() : c == 'R' ? Real() : c == 'X' ? Fixed() : std::string(1, c);
    }
    const std::string tie = solve_(formula, Row());
    return fmt::format(fmt::runtime(test), formula, tie,
                       Below(2) == 0 ? tie : solve_(formula, Row()));
  }

 private:
  std::string Formula(int depth) {
    if (depth == 0) return Pick({"i", "i", "f", "f", "d", "abs(i)", "W", "W", "R", "X"});
    return fmt::format("{}({} {} {})", Pick({"", "", "", "-"}), Formula(depth - 1),
                       Pick({"+", "-", "*", "*", "*", "/"}), Formula(depth - 1));
  }
  std::string Whole() {
    if (Below(8) != 0) return std::to_string(static_cast<int64_t>(Below(1 << Below(28))) - 3);
    return Pick({"0", "16777217", "1125899906842624", "9007199254740993", "9223372036854775807"});
  }
  std::string Real() {
    if (Below(8) != 0) return fmt::format("{}{}e-{}", Pick({"", "-"}), Below(1 << 30), Below(12));
    return Pick({"0e0", "1e-15", "1e15", "1e-30", "1e30", "1e-200", "-1e200", "1e308", "5e-324"});
  }
  std::string Fixed() { return fmt::format("{}.{:02}", Below(1 << Below(28)), Below(100)); }

  Solve solve_;
  std::array<std::string, 8> rows_;
  std::array<std::pair<std::string, std::string>, 2> shapes_;
};

// An index whose queries are known by their text.
struct Named {
  explicit Named(bool use_anchors) : index(use_anchors) {}

  std::multiset<std::tuple<uint32_t, std::string, int>> Tell(const std::vector<Match>& matches) {
    std::multiset<std::tuple<uint32_t, std::string, int>> told;
    for (const auto& [row, query, kind] : matches) told.emplace(row, texts.at(query), Raw(kind));
    return told;
  }

  QueryIndex index;
  std::map<QueryId, std::string> texts;
  std::map<QueryId, std::string> fingerprints;
  std::vector<QueryId> by_age;
};

// Compares an index with one that has no anchors or sieves, as queries come and go.
class AgainstTheOracle : public Index, public testing::WithParamInterface<int64_t> {
 protected:
  AgainstTheOracle() { hwy::SetSupportedTargetsForTest(GetParam()); }
  ~AgainstTheOracle() override { hwy::SetSupportedTargetsForTest(0); }

  // Each instruction set has seeds of its own.
  static uint32_t Seed(uint32_t n) {
    return (100 * std::countr_zero(static_cast<uint64_t>(GetParam()))) + n;
  }

  template <typename Make>
  void Compare(Make make, int rounds, size_t most_added) {
    constexpr size_t kRows = 24;
    Named on(true);
    Named off(false);
    for (int round = 0; round < rounds; ++round) {
      for (size_t n = make.Below(most_added); n > 0; --n) {
        const std::string text = make.Condition(2);
        const Expression condition = Condition(text);
        for (Named* named : {&on, &off}) {
          named->texts[named->by_age.emplace_back(named->index.Add(condition))] = text;
          named->fingerprints[named->by_age.back()] = condition.Fingerprint();
        }
      }
      for (size_t n = make.Below(on.by_age.size() + 1); n > 0; --n) {
        const auto age = static_cast<ptrdiff_t>(make.Below(on.by_age.size()));
        for (Named* named : {&on, &off}) {
          const QueryId query = named->by_age[age];
          ASSERT_EQ(named->index.ConditionOf(query).Fingerprint(), named->fingerprints[query]);
          named->index.Remove(query);
          named->by_age.erase(named->by_age.begin() + age);
        }
      }

      std::vector<ChangeKind> kinds;
      std::vector<std::string> old_rows;
      std::vector<std::string> new_rows;
      for (size_t row = 0; row < kRows; ++row) {
        kinds.push_back(std::array{ChangeKind::kAdd, ChangeKind::kRemove, ChangeKind::kUpdate,
                                   ChangeKind::kUpdate}[make.Below(4)]);
        new_rows.push_back(make.Row());
        old_rows.push_back(kinds.back() == ChangeKind::kUpdate ? make.Row() : new_rows.back());
      }
      const std::vector<Column> before = Rows(old_rows);
      const std::vector<Column> after = Rows(new_rows);
      Changes changes = Changes::Of({}, kinds, ViewsOf(after));
      for (size_t column = 0; column < before.size(); ++column) {
        if (make.Below(2) == 0) changes.before[column] = before[column].view();
      }

      const Outcome found = MatchAll(on.index, changes);
      const Outcome expected = MatchAll(off.index, changes);
      const auto [told, due] = std::pair(on.Tell(found.matches), off.Tell(expected.matches));
      std::vector<std::tuple<uint32_t, std::string, int>> differences;
      std::ranges::set_symmetric_difference(told, due, std::back_inserter(differences));
      ASSERT_THAT(differences, testing::IsEmpty())
          << "row " << new_rows[std::get<0>(differences.front())];
      with_anchors_ += found.candidates;
      without_ += expected.candidates;
    }
  }

  // The formula's value on a row, as a literal of its type; or 0 if it has none.
  std::string Solve(const std::string& formula, const std::string& row) const {
    const Expression value =
        PlanOf<SelectPlan>("select " + formula + " from t").outputs[0].expression;
    const std::vector<Column> columns = Rows({row});
    Column result(value.type());
    Evaluator().Compute(Shape(value), ViewsOf(columns), 0, 1, result);
    if (result.view().IsNull(0)) return "0";
    if (value.type() == kDoubleType) return fmt::format("{:.17e}", result.view().Double(0));
    return QuoteValue(result.view().Get(0));
  }

  uint64_t with_anchors_ = 0;
  uint64_t without_ = 0;
};

TEST_P(AgainstTheOracle, AnchorsChangeNoMatch) {
  for (uint32_t n = 0; n < 20; ++n) {
    ASSERT_NO_FATAL_FAILURE(Compare(Generator(Seed(n)), 8, 100)) << "seed " << Seed(n);
  }
  EXPECT_LT(with_anchors_, without_ * 3 / 4);
}

TEST_P(AgainstTheOracle, DeepTreesChangeNoMatch) {
  Compare(Boxes(Seed(0)), 4, 3000);
  EXPECT_LT(with_anchors_, without_ / 10);
}

TEST_P(AgainstTheOracle, SievesChangeNoMatch) {
  const auto solve = [&](const auto& formula, const auto& row) { return Solve(formula, row); };
  for (uint32_t n = 0; n < 20; ++n) {
    ASSERT_NO_FATAL_FAILURE(Compare(Formulas(Seed(n), solve), 3, 200)) << "seed " << Seed(n);
  }
  EXPECT_LT(with_anchors_, without_ * 9 / 10);
}

INSTANTIATE_TEST_SUITE_P(TheBestAndThePortableInstructionSet, AgainstTheOracle,
                         testing::Values(Targets().front(), Targets().back()));

}  // namespace
}  // namespace livegrid::test
