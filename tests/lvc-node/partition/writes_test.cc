// What each kind of write does to the rows, and what it leaves in the journal.
#include <map>
#include <random>

#include "tests/lvc-node/grid_fixture.h"

namespace livegrid::test {
namespace {

using enum OperationKind;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// One partition, so that different partition values always hash together.
class Writes : public testing::Test, public TextGrid {
 protected:
  explicit Writes(const std::string& options = "")
      : TextGrid({.partitions = 1, .tuning = {.chunk_rows_log2 = 1}}) {
    Run("create table t (p int, id int, a int, b int, primary key (p, id)) partition by (p) " +
        options + "; insert into t values (1, 1, 10, 100), (1, 2, 20, 200), (2, 1, 30, 300)");
    NewChanges();
  }

  using TextGrid::Run;

  Sequence VersionOf(int id) {
    const Lines rows = Rows(fmt::format("select _version from t where p = 1 and id = {}", id));
    return Sequence{std::stoull(rows.at(0))};
  }
};

TEST_F(Writes, EachKindOfOperationHasItsOwnResult) {
  const WriteOutcome outcome = Apply({{{kAdd, {1, 3, 5}}},
                                      {{kAdd, {1, 1, 5}}},
                                      {{kUpdate, {1, 1, 11}}},
                                      {{kUpdate, {1, 9, 5}}},
                                      {{kUpsert, {1, 3, Null(), 6}}},
                                      {{kUpsert, {1, 4}}},
                                      {{kRemove, {1, 2}}},
                                      {{kRemove, {1, 2}}},
                                      {{kCheck, {1, 1, 99}}},
                                      {{kCheck, {1, 2}}}});
  EXPECT_THAT(Refusals(outcome), ElementsAre("1 ALREADY_EXISTS", "3 NOT_FOUND", "9 NOT_FOUND"));
  EXPECT_EQ(outcome.rows, 5);
  EXPECT_THAT(NewChanges(), ElementsAre("add 1 3 5 NULL", "update 1 1 10 100 -> 1 1 11 100",
                                        "update 1 3 5 NULL -> 1 3 NULL 6", "add 1 4 NULL NULL",
                                        "remove 1 2 20 200"));
}

TEST_F(Writes, ARequiredVersionMustBeTheRows) {
  const Sequence first = VersionOf(1);
  EXPECT_THAT(Refusals(Apply({{{kUpdate, {1, 1, 11}, first}},
                              {{kUpdate, {1, 1, 12}, first}},
                              {{kRemove, {1, 1}, first}},
                              {{kCheck, {1, 2}, first}},
                              {{kUpsert, {1, 2, 0}, kNoRow}},
                              {{kCheck, {1, 3}, kNoRow}},
                              {{kUpsert, {1, 3, 0}, first}},
                              {{kUpsert, {1, 3, 7}, kNoRow}}})),
              ElementsAre("1 ABORTED", "2 ABORTED", "4 ALREADY_EXISTS", "6 NOT_FOUND"));
  EXPECT_THAT(Rows("select id, a from t where p = 1"), ElementsAre("1 11", "2 20", "3 7"));
  EXPECT_EQ(VersionOf(1), Next(first));
}

TEST_F(Writes, AWriteThatChangesNothingIsNoChange) {
  const Sequence version = VersionOf(1);
  EXPECT_EQ(Apply({{{kUpsert, {1, 1, 10, 100}}}}).rows, 1);
  EXPECT_EQ(Run("update t set a = a + 0"), 3);
  Apply({{{kUpdate, {1, 1, 11}}, {kUpdate, {1, 1, 10}}},
         {{kRemove, {1, 1}}, {kAdd, {1, 1, 10, 100}}},
         {{kAdd, {1, 5}}, {kRemove, {1, 5}}}});
  EXPECT_THAT(NewChanges(), IsEmpty());
  EXPECT_EQ(VersionOf(1), version);
}

// Long runs of updates are applied by column, and replayed so after a restart.
TEST(RunsOfWrites, AreAsIfEachWereAppliedInTurn) {
  const std::vector<std::vector<Value>> choices = {
      {1, 2, 3, Null()},
      {std::string("a"), std::string("b"), std::string("too long for a cell"), Null()},
      {Decimal{1, 1}, Decimal{25, 1}, Decimal{25, 1}, Null()}};
  for (uint64_t seed = 0; seed < 8; ++seed) {
    std::mt19937_64 random(seed);
    TextGrid grid({.partitions = 1, .tuning = {.chunk_rows_log2 = 3}});
    grid.Run(fmt::format("create table t (id int primary key, a int, s text, d decimal(5,1)) {}",
                         seed % 2 == 0 ? "" : "ttl '1h'"));
    std::map<int64_t, std::vector<Value>> model;
    for (size_t batch = 0; batch < 12; ++batch) {
      const size_t given = 1 + (random() % choices.size());
      std::vector<Ops> writes(150);
      Lines expected;
      for (Ops& write : writes) {
        const auto id = static_cast<int64_t>(random() % (20 + batch));
        std::vector<Value> row = {id};
        for (size_t i = 0; i < given; ++i) row.push_back(choices[i][random() % (2 + (batch / 4))]);
        write = {{kUpsert, row}};
        const std::vector<Value> before = model[id];
        model[id].resize(1 + choices.size());
        std::ranges::copy(row, model[id].begin());
        if (before == model[id]) continue;
        expected.push_back((before.empty() ? "add " : "update " + RowText(before) + " -> ") +
                           RowText(model[id]));
      }
      ASSERT_EQ(grid.Apply(writes).rows, writes.size());
      ASSERT_EQ(grid.NewChanges(), expected) << "seed " << seed << ", batch " << batch;
    }
    const Lines rows = grid.Rows("select _version, id, a, s, d from t");
    grid.CrashAndRestart();
    EXPECT_EQ(grid.Rows("select _version, id, a, s, d from t"), rows);
  }
}

TEST_F(Writes, ATransactionRecordsOnlyItsNetDifference) {
  Run("begin; update t set a = a + 1 where p = 1; insert into t values (1, 3, 0, 0);"
      "update t set b = a where p = 1; delete from t where p = 1 and id = 2; commit");
  EXPECT_THAT(NewChanges(), testing::UnorderedElementsAre("update 1 1 10 100 -> 1 1 11 11",
                                                          "remove 1 2 20 200", "add 1 3 0 0"));
}

TEST_F(Writes, ARefusedTransactionLeavesNoTraceInAnyTable) {
  Run("create table u (p int primary key, note text not null)");
  const Lines before = Rows("select _version, p, id, a, b from t");
  EXPECT_THAT(
      Error("begin; insert into u values (1, 'kept?'); delete from t where p = 1 and id = 1;"
            "update t set a = 0 where p = 1; insert into t values (1, 1, 1, 1), (1, 7, 7, 7);"
            "insert into u values (1, 'twice'); commit"),
      HasSubstr("already exists"));
  EXPECT_THAT(Refusals(Apply({{{kRemove, {1, 2}}, {kUpdate, {1, 2, 0}}, {kAdd, {1, 8}}}})),
              ElementsAre("1 NOT_FOUND"));
  EXPECT_EQ(Rows("select _version, p, id, a, b from t"), before);
  EXPECT_THAT(Rows("select * from u"), IsEmpty());
  EXPECT_THAT(NewChanges(), IsEmpty());
}

TEST_F(Writes, ATransactionInheritsNothingFromEarlierOnes) {
  const auto in_transaction = [&](const std::string& statements) {
    Run("begin; " + statements + "; commit");
    return NewChanges();
  };
  Run("create table u (p int primary key, x int, y int, z int)");
  EXPECT_THAT(Error("begin; insert into u values (1, null, 2, 3); delete from t where p = 1;"
                    "insert into u values (1, 0, 0, 0); commit"),
              HasSubstr("already exists"));
  EXPECT_THAT(in_transaction("update t set a = 11 where p = 1 and id = 1"),
              ElementsAre("update 1 1 10 100 -> 1 1 11 100"));
  EXPECT_THAT(in_transaction("insert into u values (1, 1, 2, 3); update u set x = 5 where p = 1"),
              ElementsAre("add 1 5 2 3"));

  Run("drop table u; alter table t add column c text;"
      "create table u (p int primary key, x text, y text, z decimal(5,1))");
  EXPECT_THAT(in_transaction("update t set c = 'c' where p = 1 and id = 1;"
                             "insert into u values (1, 'too long for a cell', null, 1.5)"),
              testing::UnorderedElementsAre("update 1 1 11 100 NULL -> 1 1 11 100 'c'",
                                            "add 1 'too long for a cell' NULL 1.5"));
  EXPECT_THAT(in_transaction("delete from u where p = 1"),
              ElementsAre("remove 1 'too long for a cell' NULL 1.5"));
}

TEST_F(Writes, DifferentPartitionValuesAreRefusedThoughTheyHashTogether) {
  const WriteOutcome outcome = Apply({{{kAdd, {1, 5}}, {kAdd, {2, 5}}}, {{kAdd, {3, 5}}}});
  EXPECT_THAT(Refusals(outcome), ElementsAre("1 INVALID_ARGUMENT"));
  EXPECT_THAT(Error("begin; delete from t where p = 1; delete from t where p = 2; commit"),
              HasSubstr("one partition value"));
  EXPECT_THAT(Error("begin; delete from t where id = 1; commit"), HasSubstr("WHERE p = ..."));
  EXPECT_THAT(NewChanges(), ElementsAre("add 3 5 NULL NULL"));
}

TEST_F(Writes, AStatementIsAtomicForEachPartitionValue) {
  EXPECT_THAT(Error("update t set b = 60 / (a - 20)"), HasSubstr("division by zero"));
  EXPECT_THAT(NewChanges(), ElementsAre("update 2 1 30 300 -> 2 1 30 6"));
}

TEST_F(Writes, ARowKeepsToItsLimitAndItsNotNullColumns) {
  Run("create table u (id int primary key, x text not null, y text)");
  const std::string half(limits::kRowBytes / 2, 'x');
  EXPECT_THAT(Error("upsert into u (id, y) values (1, 'y')"), HasSubstr("NULL"));
  Run("insert into u (id, x) values (1, '" + half + "'); upsert into u (id, y) values (1, 'y')");
  EXPECT_THAT(Error("update u set y = x"), HasSubstr("limit"));
  EXPECT_THAT(Error("update u set x = null"), HasSubstr("NULL"));
  EXPECT_THAT(Rows("select y from u"), ElementsAre("'y'"));
}

TEST_F(Writes, ASmallBatchOfUpdatesToAWideRowStopsAtTheLimit) {
  constexpr size_t kTextBytes = limits::kRowBytes - 100;
  Run("drop table t; create table t (id int primary key, n int, text bytes)");
  Apply({{{kAdd, {1, 0, Bytes{std::string(kTextBytes, 'x')}}}}});
  std::vector<Ops> updates;
  for (int n = 1; n <= 5000; ++n) updates.push_back({{kUpdate, {1, n}}});
  const WriteOutcome outcome = Apply(updates);
  EXPECT_NEAR(outcome.rows, 256, 20);
  ASSERT_EQ(outcome.rows + outcome.refusals.size(), updates.size());
  EXPECT_THAT(ErrorOf(outcome.refusals.front().cause), HasSubstr("limit of 256 MiB"));
  EXPECT_THAT(Rows("select n from t"), ElementsAre(std::to_string(outcome.rows)));
}

TEST(WideTransactions, KeepToTheLimitThatTheMemorySets) {
  const auto shortage = std::make_shared<Latest<node::Shortage>>();
  shortage->Set({.statement_bytes = 4 * limits::kMiB});
  TextGrid grid({.shortage = shortage});
  grid.Run(
      "create table t (p int, id int, n int, text string, primary key (p, id)) partition by (p)");
  Ops updates;
  for (int id = 0; id < 9; ++id) {
    grid.Apply({{{kAdd, {1, id, 0, std::string(limits::kMiB / 2, 'x')}}}});
    updates.push_back({kUpdate, {1, id, 1}});
  }
  const WriteOutcome outcome = grid.Apply({updates});
  ASSERT_EQ(outcome.refusals.size(), 1);
  EXPECT_THAT(ErrorOf(outcome.refusals.front().cause), HasSubstr("limit of 4 MiB"));
  EXPECT_THAT(grid.Rows("select sum(n) from t"), ElementsAre("0"));
}

TEST_F(Writes, AWriteToADroppedTableIsRefusedThoughItsNameIsBack) {
  const Buffer batch = BatchOf(*Describe("t"), {{{kUpsert, {1, 1}}}});
  Run("drop table t; create table t (p int, id int, primary key (p, id))");
  EXPECT_THAT(Refusals(Unwrap(Write(batch))), ElementsAre("0 NOT_FOUND"));
  CrashAndRestart();
  EXPECT_THAT(Rows(), IsEmpty());
}

TEST_F(Writes, ExpectAppliesOnlyWithExactlyThatManyMatches) {
  EXPECT_THAT(Error("update t set a = 0 where p = 1 expect 1"),
              HasSubstr("EXPECT 1 failed: 2 rows match"));
  EXPECT_THAT(Error("delete from t where p = 1 and a = 11 expect 1"), HasSubstr("0 rows match"));
  EXPECT_THAT(Error("delete from t where p = null expect 1"), HasSubstr("EXPECT"));
  EXPECT_THAT(Error("begin; insert into t values (1, 3, 0, 0); delete from t where p = 1 expect 2;"
                    "commit"),
              HasSubstr("3 rows match"));
  EXPECT_EQ(Run("delete from t where p = 1 and a = 11 expect 0"), 0);
  EXPECT_THAT(NewChanges(), IsEmpty());
  EXPECT_EQ(Run("update t set a = 10 where p = 1 expect 2"), 2);
  EXPECT_THAT(NewChanges(), ElementsAre("update 1 2 20 200 -> 1 2 10 200"));
}

TEST_F(Writes, ExpectNeedsOnePartitionValue) {
  for (const std::string where : {"", "where id = 1", "where p in (1, 2)"}) {
    EXPECT_THAT(Error("delete from t " + where + " expect 3"),
                AllOf(HasSubstr("EXPECT"), HasSubstr("one partition value: WHERE p = ...")));
  }
  EXPECT_THAT(NewChanges(), IsEmpty());
}

TEST_F(Writes, AnAddedColumnIsNullUntilWrittenAndOlderWritersLeaveItAlone) {
  const SchemaPtr older = Describe("t");
  Run("alter table t add column c text; update t set c = 'a long enough text' where a = 10");
  Unwrap(Write(BatchOf(*older, {{{kUpsert, {1, 1, 11, 101}}}, {{kAdd, {3, 1, 0, 0}}}})));
  const Lines expected = {"1 1 11 101 'a long enough text'", "1 2 20 200 NULL", "2 1 30 300 NULL",
                          "3 1 0 0 NULL"};
  EXPECT_EQ(Rows(), expected);
  CrashAndRestart();
  EXPECT_EQ(Rows(), expected);
  EXPECT_THAT(Error("alter table t add column C int"), HasSubstr("already exists"));
  EXPECT_THAT(Error("alter table tt add column d int"), HasSubstr("tt"));
}

class VersionBy : public Writes {
 protected:
  VersionBy() : Writes("version by (a)") {}
};

TEST_F(VersionBy, SkipsWithoutErrorWhatIsNotNewer) {
  const WriteOutcome outcome = Apply({{{kUpsert, {1, 1, 9, 1}}},
                                      {{kUpdate, {1, 1, 10, 2}}},
                                      {{kAdd, {1, 1, 10, 3}}},
                                      {{kUpsert, {1, 1, 12, 4}}},
                                      {{kUpsert, {1, 1, 11, 5}}},
                                      {{kUpsert, {1, 1, Null(), 6}}}});
  EXPECT_EQ(outcome, WriteOutcome{.rows = 1});
  EXPECT_THAT(NewChanges(), ElementsAre("update 1 1 10 100 -> 1 1 12 4"));
  EXPECT_THAT(Error("insert into t values (1, 1, 13, 0)"), HasSubstr("already exists"));
}

TEST_F(VersionBy, AppliesAWriteWithoutTheColumnAndAnyWriteToARowWithoutAValue) {
  Run("upsert into t (p, id, b) values (1, 1, 1), (1, 3, 1); upsert into t values (1, 3, null, 2);"
      "upsert into t values (1, 3, -5, 3)");
  EXPECT_THAT(NewChanges(),
              ElementsAre("update 1 1 10 100 -> 1 1 10 1", "add 1 3 NULL 1",
                          "update 1 3 NULL 1 -> 1 3 NULL 2", "update 1 3 NULL 2 -> 1 3 -5 3"));
}

TEST_F(VersionBy, HoldsForUpdateAndInATransactionButNotForARemove) {
  EXPECT_EQ(Run("update t set a = 20, b = 0"), 1);
  EXPECT_EQ(Run("update t set a = 20 where p = 1 expect 2"), 0);
  EXPECT_EQ(Apply({{{kUpsert, {1, 2, 19, 1}}, {kUpsert, {1, 2, 22, 2}}, {kUpsert, {1, 2, 21, 3}}},
                   {{kRemove, {2, 1, 0}}},
                   {{kUpsert, {2, 1, 1, 1}}}})
                .rows,
            3);
  EXPECT_THAT(Rows(), ElementsAre("1 1 20 0", "1 2 22 2", "2 1 1 1"));
}

TEST_F(VersionBy, DoesNotHideAConflictOfRequiredVersions) {
  EXPECT_THAT(
      Refusals(Apply({{{kUpdate, {1, 1, 0}, Sequence{99}}}, {{kUpdate, {1, 1, 0}, VersionOf(1)}}})),
      ElementsAre("0 ABORTED"));
  EXPECT_THAT(NewChanges(), IsEmpty());
}

TEST_F(VersionBy, OfANotNullColumnRefusesNull) {
  Run("create table u (id int primary key, v int not null, w int) version by (v);"
      "insert into u values (1, 1, null)");
  EXPECT_THAT(Error("update u set v = w"), HasSubstr("NULL"));
}

TEST_F(VersionBy, OrdersEachTypeByValueAlsoAfterARestart) {
  const std::vector<std::pair<std::string, Lines>> ascending = {
      {"double", {"-2.5", "-1.5", "0.5"}},
      {"decimal(30,1)", {"-1.0", "2.0", "1844674407370955161.6"}},
      {"text", {"'ab'", "'abcdefghij'", "'b'"}},
      {"timestamp", {"'1960-01-01'", "'2020-01-01'", "'2021-01-01'"}}};
  for (const auto& [type, values] : ascending) {
    Run("drop table t; create table t (id int primary key, v " + type + ") version by (v)");
    Lines applied;
    for (const int place : {0, 1, 0, 2, 1, 2}) {
      CrashAndRestart();
      applied.push_back(std::to_string(Run("upsert into t values (1, " + values[place] + ")")));
    }
    EXPECT_THAT(applied, ElementsAre("1", "1", "0", "1", "0", "0")) << type;
  }
}

}  // namespace
}  // namespace livegrid::test
