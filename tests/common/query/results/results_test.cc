#include <deque>
#include <limits>
#include <string>

#include "common/query/results/change_memo.h"
#include "tests/common/query/results/followed_query.h"
#include "tests/simulation/dice.h"

namespace livegrid::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Value Int(int64_t value) { return value; }

// Few values of each type, so that there are ties, and among them the awkward ones.
Values RandomRow(Dice& dice) {
  constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
  const std::string stem(dice.OneIn(20) ? 1500 : 12, 'x');
  const Int128 wide = Int128{1} << dice.Pick({0, 63, 64, 71, 72, 110});
  Values row = {
      dice.Pick<int64_t>(
          {0, 1, -1, 255, 256, -256, -257, kMax, -kMax - 1, dice.Between(-999, 999)}),
      dice.Pick({""s, "a"s, "a\0"s, "a\1b"s, "ab"s, "é"s, stem, stem + "a", stem + "b"}),
      dice.Pick({0.0, 1e20, -1e20, 0.25, dice.Between(-40, 40) / 4.0}),
      Decimal{(dice.OneIn(2) ? wide : -wide) - dice.Below(2), 0},
      Decimal{dice.Between(-300, 300), 2},
      Bytes{dice.Pick({""s, "\0"s, "\0\0"s, "\1"s, "\2"s, "\xfe"s, "\xff"s, "\xff\xff\0"s + stem})},
      Timestamp{1'700'000'000'000'000'000 * dice.Between(-1, 1) + dice.Below(4)},
      dice.OneIn(2),
      Int(dice.Below(10)),
  };
  for (Value& value : row) {
    if (dice.OneIn(6)) value = {};
  }
  return row;
}

Window RandomWindow(Dice& dice, int rows) {
  return {static_cast<uint64_t>(dice.Pick({0, 0, 1, dice.Below(rows)})),
          dice.Pick<uint64_t>({0, 1, 3, 20, static_cast<uint64_t>(rows / 2), Window::kNoLimit})};
}

// The table fills and drains in turn, while windows come and go.
void CompareUnderRandomChanges(std::string_view sql, uint64_t seed, int rows, int rounds) {
  SCOPED_TRACE(fmt::format("seed {}: {}", seed, sql));
  Dice dice(seed);
  FollowedQuery query(sql);
  std::vector<WindowId> windows;
  for (int round = 0; round < rounds && !testing::Test::HasFailure(); ++round) {
    const bool draining = round % 12 >= 8;
    for (int left = dice.Pick({1, 3, rows / 4, 2 * rows}); left > 0; --left) {
      if (dice.OneIn(8) != draining) {
        query.Delete(dice.Below(rows), dice.Pick({ChangeKind::kRemove, ChangeKind::kExpire}));
      } else {
        query.Put(dice.Below(rows), RandomRow(dice));
      }
      if (dice.OneIn(rows / 2)) {
        ASSERT_TRUE(IsOk(query.Apply()));
      }
    }
    query.Flush();
    if (windows.size() == 3) {
      query.Close(windows.front());
      windows.erase(windows.begin());
    }
    windows.push_back(query.Open(query.plan().window ? RandomWindow(dice, rows) : Window()));
    query.ExpectExact(dice.Between(1, 3), dice.Pick<size_t>({1, 200, limits::kMiB}));
  }
}

TEST(RandomChanges, SortedRowsEqualARecomputation) {
  uint64_t seed = 0;
  for (const char* column : {"i", "s", "f", "w", "d", "y", "ts", "b"}) {
    for (const char* direction : {"", "desc", "nulls first", "desc nulls first"}) {
      CompareUnderRandomChanges(
          fmt::format("select n from t order by {} {} limit 5 offset 2", column, direction), ++seed,
          40, 6);
    }
  }
  for (const char* sql :
       {"select * from t where n < 7 order by b, y desc, f limit 8",
        "select s, n + 1, s from t order by n / 3 desc, id desc limit 4",
        "select s from t where b limit 6 offset 3", "select id, i from t order by s, i desc"}) {
    CompareUnderRandomChanges(sql, ++seed, 60, 24);
  }
}

TEST(RandomChanges, GroupsEqualARecomputation) {
  uint64_t seed = 100;
  for (const char* column : {"i", "s", "f", "w", "d", "y", "ts", "b"}) {
    for (const char* sql : {"select {0}, count(*), sum(n) from t group by {0}",
                            "select min({0}), max({0}), count({0}), count(distinct {0}) from t "
                            "group by n / 4"}) {
      CompareUnderRandomChanges(fmt::format(fmt::runtime(sql), column), ++seed, 30, 12);
    }
  }
  for (const char* sql : {
           "select count(*) from t where n > 4",
           "select sum(i), sum(f), sum(w), sum(d), avg(d), avg(n), avg(n * 0.25e0) from t",
           "select b, sum(distinct f), sum(distinct i), avg(distinct d) from t group by b",
           "select max(s) from t where b having count(*) > 8",
           "select s, b, sum(d) * 2 from t where n <> 3 group by s, b having count(f) > 1",
           "select s, sum(f) from t group by s order by 2 desc limit 3 offset 1",
           "select n from t group by n, b having min(d) < 0 order by max(y), count(*) limit 4",
           "select y, count(*) from t group by y order by 2",
           "select count(*), min(i) from t limit 1",
           "select distinct b, s from t",
           "select distinct count(*) from t group by s",
           "select distinct count(*), max(b) from t group by n having sum(d) > 0 order by 1 limit "
           "2",
       }) {
    CompareUnderRandomChanges(sql, ++seed, 50, 24);
  }
}

TEST(RandomChanges, ResultsOfThousandsOfRowsEqualARecomputation) {
  CompareUnderRandomChanges("select n from t order by ts, d limit 30 offset 900", 1, 2500, 12);
  CompareUnderRandomChanges("select id / 2, sum(n) from t group by 1", 2, 1200, 12);
  CompareUnderRandomChanges("select sum(d) from t group by id / 2 order by 1 limit 9", 3, 1200, 12);
}

// With one narrow window most changes fall beyond it, and must be there when it reaches them.
TEST(RandomChanges, ANarrowWindowIsExactAfterEveryFewChanges) {
  for (const char* order : {"d desc", "s", "ts, f"}) {
    Dice dice(9);
    FollowedQuery query(fmt::format("select n from t order by {} limit 3 offset 1", order));
    for (int round = 0; round < 150 && !HasFailure(); ++round) {
      for (int left = dice.Pick({1, 2, 40}); left > 0; --left) {
        if (dice.OneIn(10) != (round % 50 >= 25)) {
          query.Delete(dice.Below(100));
        } else {
          query.Put(dice.Below(100), RandomRow(dice));
        }
      }
      query.Flush();
      query.ExpectExact();
    }
  }
}

// The far rows fill many piles, and all of them pass through the window in the end.
TEST(RandomChanges, ANarrowWindowWorksThroughThousandsOfRows) {
  constexpr int kRows = 2400;
  for (const char* order : {"i", "s"}) {
    Dice dice(11);
    FollowedQuery query(fmt::format("select n from t order by {} limit 3", order));
    const auto put = [&](int id) {
      const int64_t rank = (id / 300 * 10) + dice.Below(10);
      query.Put(
          id, {Int(rank), fmt::format("{:>30}", rank), {}, {}, {}, {}, {}, {}, Int(dice.Below(9))});
    };
    for (int id = 0; id < kRows; ++id) put(id);
    for (int first = 0; first < kRows && !HasFailure(); first += 400) {
      for (int left = 700; left > 0; --left) {
        put(dice.OneIn(4) ? kRows - 1 : dice.Between(first, kRows - 1));
      }
      for (int id = first; id < first + 400; ++id) query.Delete(id);
      query.Flush();
      query.ExpectExact();
    }
  }
}

// A change is an add to one, an update to another and a remove to a third.
TEST(RandomChanges, ResultsThatShareEncodedChangesAreEachExact) {
  Dice dice(12);
  results::ChangeMemo memo;
  const std::array<char, 2> families{};
  std::deque<FollowedQuery> queries;
  for (const char* order : {"s desc", "d"}) {
    for (const char* condition : {"n < 5", "n >= 3", "b"}) {
      queries.emplace_back(
          fmt::format("select i from t where {} order by {} limit 4", condition, order));
    }
  }
  for (uint64_t batch = 1; batch <= 12 && !HasFailure(); ++batch) {
    for (int left = 60; left > 0; --left) {
      const int id = dice.Below(80);
      const std::optional<Values> row =
          dice.OneIn(5) ? std::nullopt : std::optional(RandomRow(dice));
      for (FollowedQuery& query : queries) row ? query.Put(id, *row) : query.Delete(id);
    }
    for (const size_t place : {0, 1, 3, 2, 4, 5}) {
      memo.Select(batch, &families[place / 3]);
      ASSERT_TRUE(IsOk(queries[place].Apply(&memo)));
      queries[place].Flush();
      queries[place].ExpectExact();
    }
  }
}

TEST(DeepWindows, ArePreparedInSlicesWhileRowsChange) {
  FollowedQuery query("select i from t order by i desc limit 1");
  for (int id = 0; id < 20'000; ++id) query.Put(id, {Int(id)});
  query.Flush();
  const Window deep = {.offset = 19'000, .limit = 2};
  EXPECT_FALSE(query.Prepare(deep));
  query.Delete(5000);
  EXPECT_THAT(query.Flush(), IsEmpty());
  EXPECT_TRUE(query.Prepare(deep));
  query.Open(deep);
  EXPECT_THAT(query.events(), ElementsAre("add 998 998", "add 997 997"));
}

class TopThree : public testing::Test {
 protected:
  TopThree() {
    for (int id = 1; id <= 6; ++id) query_.Put(id, {Int(100 - (10 * id))});
    EXPECT_THAT(query_.Flush(), ElementsAre("add 1 90", "add 2 80", "add 3 70"));
  }

  FollowedQuery query_{"select i from t where i <> 0 or i is null order by i desc limit 3"};
};

TEST_F(TopThree, ARowThatMovesInsideTheWindowIsOneUpdate) {
  query_.Put(3, {Int(95)});
  EXPECT_THAT(query_.Flush(), ElementsAre("update 3 95"));
}

TEST_F(TopThree, TiesBreakByKeyAndNullsComeLast) {
  query_.Put(7, {Int(70)});
  query_.Put(-5, {});
  EXPECT_THAT(query_.Flush(), IsEmpty());
  query_.Put(0, {Int(70)});
  EXPECT_THAT(query_.Flush(), ElementsAre("filtered 3", "add 0 70"));
  for (int id = 1; id <= 6; ++id) query_.Delete(id);
  EXPECT_THAT(query_.Flush(), ElementsAre("deleted 1", "deleted 2", "add 7 70", "add -5 null"));
}

TEST_F(TopThree, TheNextRowsReplaceAWholeWindowAndEachRemoveHasItsReason) {
  query_.Delete(1);
  query_.Delete(2, ChangeKind::kExpire);
  query_.Put(3, {Int(0)});
  EXPECT_THAT(query_.Flush(), ElementsAre("deleted 1", "expired 2", "filtered 3", "add 4 60",
                                          "add 5 50", "add 6 40"));
  EXPECT_EQ(query_.live().total(), 3);
}

TEST_F(TopThree, ARowThatIsPushedOutAndThenDeletedWasDeleted) {
  query_.Put(7, {Int(99)});
  query_.Delete(3);
  EXPECT_THAT(query_.Flush(), ElementsAre("deleted 3", "add 7 99"));
}

TEST_F(TopThree, ARowThatIsDeletedAndComesBackBelowTheWindowWasFiltered) {
  query_.Delete(3);
  query_.Put(3, {Int(1)});
  EXPECT_THAT(query_.Flush(), ElementsAre("filtered 3", "add 4 60"));
}

TEST_F(TopThree, ChangesThatCancelOrDoNotShowGiveNothing) {
  query_.Put(7, {Int(99)});
  query_.Delete(7);
  query_.Delete(1);
  query_.Put(1, {Int(90)});
  query_.Put(2, {Int(80), "not selected"s});
  query_.Put(6, {Int(65)});
  EXPECT_THAT(query_.Flush(), IsEmpty());
}

TEST(Groups, ASumGoesBackToNullAndAnEmptiedGroupGoesAndReturns) {
  FollowedQuery query("select sum(i), count(*) from t group by s");
  query.Put(1, {Int(5)});
  query.Put(2, {});
  EXPECT_THAT(query.Flush(), ElementsAre("add null 5 2"));
  query.Delete(1);
  EXPECT_THAT(query.Flush(), ElementsAre("update null null 1"));
  query.Delete(2, ChangeKind::kExpire);
  EXPECT_THAT(query.Flush(), ElementsAre("deleted null"));
  query.Put(3, {Int(7)});
  query.Put(4, {Int(1), "brief"s});
  query.Delete(4);
  EXPECT_THAT(query.Flush(), ElementsAre("add null 7 1"));
}

TEST(Groups, WithoutKeysThereIsAlwaysOneRow) {
  FollowedQuery query("select count(*), max(i) from t");
  EXPECT_THAT(query.events(), ElementsAre("add 0 null"));
  query.ExpectExact();
  query.Put(1, {Int(5)});
  EXPECT_THAT(query.Flush(), ElementsAre("update 1 5"));
  query.Delete(1);
  EXPECT_THAT(query.Flush(), ElementsAre("update 0 null"));
}

TEST(Groups, OneThatFailsHavingIsFilteredAndOneThatEmptiesIsDeleted) {
  for (const char* window : {"", "order by 1 limit 5"}) {
    FollowedQuery query(fmt::format("select i from t group by i having count(*) > 1 {}", window));
    for (int id = 0; id < 4; ++id) query.Put(id, {Int(id / 2)});
    EXPECT_THAT(query.Flush(), ElementsAre("add 0 0", "add 1 1"));
    for (int id = 1; id < 4; ++id) query.Delete(id);
    EXPECT_THAT(query.Flush(), ElementsAre("filtered 0", "deleted 1"));
  }
}

TEST(Groups, ASumIsNullWhileItOverflowsAndRightAfterwards) {
  FollowedQuery query("select sum(w), sum(f), avg(f) from t");
  const Decimal most = {kPowersOfTen[38] - 1, 0};
  query.Put(0, {{}, {}, 1.0, Decimal{7, 0}});
  for (int id = 1; id <= 7; ++id) query.Put(id, {{}, {}, 0x1p1023, most});
  const std::string overflown = TextOf(Values{{}, {}, 0x1.cp1022});
  EXPECT_THAT(query.Flush(), ElementsAre("update " + overflown));
  EXPECT_EQ(TextOf(query.OneShot().first.at(0)), overflown);
  for (int id = 1; id <= 7; ++id) query.Delete(id);
  EXPECT_THAT(query.Flush(), ElementsAre("update " + TextOf(Values{Int(7), 1.0, 1.0})));
}

constexpr std::array kGrowingQueries = {
    "select s from t order by i limit 3",
    "select count(*) from t group by s",
    "select sum(i) from t group by s order by 1 limit 3",
    "select min(s), count(distinct i) from t",
};

void Fill(FollowedQuery& query, int rows) {
  for (int id = 0; id < rows; ++id) query.Put(id, {Int(id), fmt::format("{:>30}", id)});
}

TEST(ResultMemory, PassingTheLimitIsAFinalErrorThatNamesIt) {
  for (const char* sql : kGrowingQueries) {
    FollowedQuery query(sql, 100'000);
    Fill(query, 3000);
    EXPECT_THAT(ErrorOf(query.Apply()), HasSubstr("limit of 100000 bytes")) << sql;
    EXPECT_LT(query.live().bytes(), 250'000) << sql;
    EXPECT_THAT(ErrorOf(query.TryFlush()), HasSubstr("limit of 100000 bytes")) << sql;
  }
}

TEST(ResultMemory, ReturnsWhenTheRowsGoEvenBeforeTheFlush) {
  for (const std::string_view sql : kGrowingQueries) {
    FollowedQuery query(sql);
    Fill(query, 10'000);
    query.Flush();
    const size_t full = query.live().bytes();
    EXPECT_GT(full, 10'000 * 30) << sql;
    for (int id = 0; id < 10'000; ++id) query.Delete(id);
    ASSERT_TRUE(IsOk(query.Apply()));
    if (query.plan().window) {
      EXPECT_LT(query.live().bytes(), full / 8) << sql;
    }
    query.Flush();
    EXPECT_LT(query.live().bytes(), full / 8) << sql;
    query.ExpectExact();
  }
}

TEST(ResultMemory, OneShotKeepsOnlyTheWindowAndOneValueForMin) {
  for (const char* sql : {"select s from t order by i desc limit 3", "select max(s) from t"}) {
    FollowedQuery query(sql);
    Fill(query, 5000);
    EXPECT_EQ(query.Partials(1, 1000, 50'000).size(), 1) << sql;
  }
  FollowedQuery sorted("select s from t order by i");
  Fill(sorted, 5000);
  EXPECT_THAT([&] { sorted.Partials(1, 1000, 50'000); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("limit of 50000 bytes")));
}

TEST(ResultSize, ARowOverTheLimitIsAnErrorAndTheLargestOfATableIsNot) {
  const Values large = {Int(1), std::string(limits::kRowBytes, '\0')};
  for (const char* sql : {"select * from t order by s limit 1", "select s from t group by s"}) {
    FollowedQuery query(sql);
    query.Put(1, large);
    EXPECT_EQ(query.Flush().size(), 1) << sql;
    query.ExpectExact();
  }
  for (const char* sql : {"select s, s from t limit 1", "select min(s), max(s) from t"}) {
    FollowedQuery query(sql);
    query.Put(1, large);
    EXPECT_THAT(ErrorOf(query.TryFlush()), HasSubstr("over the limit of 1088 KiB")) << sql;
  }
}

TEST(PartialResults, OneGroupWithManyDistinctValuesSpansPages) {
  FollowedQuery query("select count(distinct s), sum(i) from t");
  Fill(query, 2000);
  for (const Buffer& partial : query.Partials(1, 4096, limits::kResultBytes)) {
    EXPECT_LT(partial.size(), 4400);
  }
  EXPECT_EQ(TextOf(query.OneShot(3, 4096).first.at(0)), "2000 1999000");
}

TEST(PartialResults, DamageIsAnErrorOrAnotherAnswerAndNeverACrash) {
  for (const char* sql : {"select s, count(*), sum(f), avg(w), sum(d), max(y), count(distinct i) "
                          "from t group by s",
                          "select * from t order by s limit 3"}) {
    Dice dice(7);
    FollowedQuery query(sql);
    for (int id = 0; id < 5; ++id) query.Put(id, RandomRow(dice));
    query.Put(5, {{}, "wide"s, 1e300});
    query.Put(6, {{}, "wide"s, 1e-300});
    const std::string good(query.Partials(1, limits::kMiB, limits::kResultBytes).at(0).view());
    const auto merge = [&](std::string bytes) {
      OneShotResult gateway(query.plan(), limits::kResultBytes);
      gateway.Merge(Buffer(std::move(bytes))).IgnoreError();
      const absl::Status status = gateway.Finish();
      EXPECT_EQ(gateway.TakeRows(limits::kMiB).empty(), !status.ok());
      return ErrorOf(status);
    };
    EXPECT_EQ(merge(good), "(no error)");
    EXPECT_THAT(merge("\2" + good.substr(1)), HasSubstr("format version 2, not 1"));
    EXPECT_THAT(merge(good + "12345678"), HasSubstr("damaged"));
    for (size_t place = 1; place < good.size(); ++place) {
      EXPECT_THAT(merge(good.substr(0, place)), HasSubstr("damaged"));
      std::string flipped = good;
      flipped[place] = static_cast<char>(flipped[place] ^ (1 << dice.Below(8)));
      EXPECT_THAT(merge(flipped), testing::AnyOf("(no error)", HasSubstr("damaged")));
    }
  }
}

TEST(ResultShapes, HaveTheKeyAndThenTheColumnsAndReadEachInputOnce) {
  const ResultShape shape(
      QueryOf("select sum(i) as total, min(i) as low, count(*) as c from t "
              "group by s order by 1 desc"));
  EXPECT_EQ(shape.inputs.size(), 2);
  const ResultLayout expected = {.key = {{"s", kStringType, FieldId{0}}},
                                 .columns = {{"total", DecimalType(38, 0), FieldId{1}},
                                             {"low", kInt64Type, FieldId{2}},
                                             {"c", kInt64Type, FieldId{3}}},
                                 .order = {{.column = 0, .descending = true}}};
  EXPECT_TRUE(shape.layout == expected);
}

TEST(ResultShapes, FingerprintsIgnoreOnlyNamesAndWhichWindow) {
  const auto fingerprint = [](std::string_view sql) {
    return ResultShape(QueryOf(sql)).fingerprint;
  };
  const std::string base = fingerprint("select sum(i) from t group by s order by 1 limit 5");
  EXPECT_EQ(base, fingerprint("select sum(i) as x from t group by s order by x limit 9 offset 2"));
  for (const char* other : {
           "select sum(i) from t group by s order by 1",
           "select sum(i) from t group by s order by 1 desc limit 5",
           "select sum(i) from t group by y order by 1 limit 5",
           "select sum(n) from t group by s order by 1 limit 5",
           "select avg(i) from t group by s order by 1 limit 5",
           "select sum(distinct i) from t group by s order by 1 limit 5",
           "select sum(i) from t where b group by s order by 1 limit 5",
           "select sum(i) from t group by s having sum(i) > 0 order by 1 limit 5",
       }) {
    EXPECT_NE(base, fingerprint(other)) << other;
  }
}

TEST(Groups, CountTheFaultsOfGroupsThatExist) {
  FollowedQuery query("select s, 10 / (sum(i) - 5), 1 / count(*), sum(f) from t group by s");
  query.Put(1, {Int(5), "a"s});
  query.Put(2, {Int(1), "b"s, 1e308});
  query.Flush();
  EXPECT_EQ(query.TakeFaults(), 1) << "division by zero";
  query.Put(3, {Int(1), "b"s, 1e308});
  query.Flush();
  EXPECT_EQ(query.TakeFaults(), 1) << "overflow";
  query.Delete(1);
  query.Flush();
  EXPECT_EQ(query.TakeFaults(), 0);
}

}  // namespace
}  // namespace livegrid::test
