#include <map>

#include "tests/lvc-node/grid_fixture.h"
#include "tests/simulation/dice.h"

namespace livegrid::test {
namespace {

using enum OperationKind;
using std::chrono::milliseconds;
using std::chrono::seconds;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr auto kPromptly = milliseconds(50);

class Ttl : public testing::Test, public TextGrid {
 protected:
  Ttl() : TextGrid({.partitions = 1}) {
    Run("create table t (id int primary key, v int) version by (v) ttl '10s';"
        "insert into t values (1, 1), (2, 2)");
    NewChanges();
  }

  using TextGrid::Run;

  // The changes up to this long after the first rows were written.
  Lines ChangesUntil(Duration time) {
    simulator().RunFor(start_ + time - simulator().Now());
    return NewChanges();
  }

 private:
  Time start_ = simulator().Now();
};

TEST_F(Ttl, CountsFromTheLastWrite) {
  ChangesUntil(seconds(4));
  Run("update t set v = 3 where id = 2");
  EXPECT_THAT(ChangesUntil(seconds(10) - Duration(1)), ElementsAre("update 2 2 -> 2 3"));
  EXPECT_THAT(ChangesUntil(seconds(10) + kPromptly), ElementsAre("expire 1 1"));
  EXPECT_THAT(ChangesUntil(seconds(14) - Duration(1)), IsEmpty());
  EXPECT_THAT(ChangesUntil(seconds(14) + kPromptly), ElementsAre("expire 2 3"));
  EXPECT_EQ(Count(Counter::kExpired), 2);
  CrashAndRestart();
  EXPECT_THAT(Rows(), IsEmpty());
}

TEST_F(Ttl, AWriteThatChangesNothingRenewsItSilentlyAndDurably) {
  ChangesUntil(seconds(4));
  Apply({{{kUpsert, {1}}}});
  Run("begin; delete from t where id = 2; insert into t values (2, 2); commit");
  CrashAndRestart();
  EXPECT_THAT(ChangesUntil(seconds(14) - Duration(1)), IsEmpty());
  EXPECT_THAT(ChangesUntil(seconds(14) + kPromptly),
              testing::UnorderedElementsAre("expire 1 1", "expire 2 2"));
}

TEST_F(Ttl, IsNotRenewedByWhatIsSkippedRefusedOrOnlyChecked) {
  ChangesUntil(seconds(4));
  Apply({{{kUpsert, {1, 0}}},
         {{kCheck, {1}}},
         {{kAdd, {1}}},
         {{kUpsert, {1, 5}}, {kAdd, {1}}},
         {{kRemove, {2}}, {kUpdate, {2}}},
         {{kRemove, {2}}, {kAdd, {2}}, {kAdd, {2}}}});
  EXPECT_THAT(ChangesUntil(seconds(10) - Duration(1)), IsEmpty());
  EXPECT_THAT(ChangesUntil(seconds(10) + kPromptly),
              testing::UnorderedElementsAre("expire 1 1", "expire 2 2"));
}

TEST_F(Ttl, AShorterOneIsNotKeptWaitingAndADroppedTableIsForgotten) {
  Run("create table u (id int primary key) ttl '1s'; insert into u values (7)");
  EXPECT_THAT(ChangesUntil(seconds(1) + kPromptly), ElementsAre("add 7", "expire 7"));
  Run("drop table t");
  EXPECT_THAT(ChangesUntil(seconds(20)), IsEmpty());
}

TEST_F(Ttl, OneThatEndsAfterTheLastTimestampNeverDoes) {
  Run("drop table t; create table t (id int primary key) ttl '2500000h'; insert into t values (7)");
  EXPECT_THAT(ChangesUntil(seconds(20)), ElementsAre("add 7"));
}

TEST(Expiry, TakesNoTurnWhileNothingIsDue) {
  const auto idle_steps = [](const std::string& options) {
    TextGrid grid;
    grid.Run("create table t (id int primary key) " + options + "; insert into t values (1), (2)");
    grid.simulator().RunFor(seconds(1));
    int steps = 0;
    grid.simulator().RunUntil([&] { return ++steps == 0; }, seconds(60));
    return steps;
  };
  EXPECT_EQ(idle_steps("ttl '5m'"), idle_steps(""));
}

std::vector<Ops> NewRows(int first, int count) {
  std::vector<Ops> rows(count);
  for (Ops& row : rows) row = {{kAdd, {first++}}};
  return rows;
}

TEST(Expiry, KeepsPaceWithWritesThatAddMoreRowsThanATurnRemoves) {
  TextGrid grid({.tuning = Tuning::Harsh()});
  grid.Run("create table t (id int primary key) ttl '1s'");
  grid.Apply(NewRows(0, 2000));
  ASSERT_TRUE(grid.simulator().RunUntil([&] { return grid.Count(Counter::kExpired) > 0; }));
  const auto stream = grid.gateway().OpenWriteStream();
  stream->Send({}, BatchOf(*grid.Describe("t"), NewRows(2000, 500)),
               [](const auto& /*outcome*/) {});
  ASSERT_TRUE(grid.simulator().RunUntil([&] { return grid.Count(Counter::kBatches) == 2; }));
  EXPECT_GT(grid.Count(Counter::kExpired), 500);
  EXPECT_LT(grid.Count(Counter::kExpired), 2000);
}

TEST(Expiry, OfManyRowsAtOnceGoesInSlices) {
  constexpr int kRows = 3000;
  TextGrid grid({.tuning = {.turn_work = 1600}});
  grid.Run("create table t (id int primary key) ttl '1s'");
  grid.Apply(NewRows(0, kRows));
  uint64_t expired = 0;
  uint64_t largest_slice = 0;
  EXPECT_TRUE(grid.simulator().RunUntil(
      [&] {
        const uint64_t before = std::exchange(expired, grid.Count(Counter::kExpired));
        largest_slice = std::max(largest_slice, expired - before);
        return expired == kRows;
      },
      seconds(1) + kPromptly));
  EXPECT_LE(largest_slice, 100);
  EXPECT_EQ(grid.Count(Counter::kScannedRows), 0);
  EXPECT_THAT(grid.Rows(), IsEmpty());
}

TEST(Expiry, KeepsItsDeadlinesThroughCheckpointsAndCrashes) {
  constexpr int kTtl = 7;
  for (uint64_t seed = 1; seed <= 10; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    TextGrid grid(EagerCheckpoints(seed));
    grid.Run("create table t (id text primary key, v int) ttl '7s'");
    const Time start = grid.simulator().Now();
    const auto run_until = [&](Duration time) {
      grid.simulator().RunFor(start + time - grid.simulator().Now());
    };
    std::map<std::string, int> written;
    for (int second = 0; second < 60; ++second) {
      run_until(seconds(second));
      std::vector<Ops> writes;
      for (int left = dice.Below(6); left > 0; --left) {
        const std::string id = fmt::format("a long key {:02}", dice.Below(20));
        writes.push_back({{kUpsert, {id, dice.Below(2)}}});
        written[id] = second;
        if (dice.OneIn(3)) writes.back().push_back({kUpdate, {id, 0}});
        if (!dice.OneIn(8)) continue;
        writes.push_back({{kRemove, {id}}});
        written.erase(id);
      }
      grid.Apply(writes);
      if (second == 30) grid.Run("alter table t add column added int");
      if (dice.OneIn(4)) grid.CrashAndRestart();

      run_until(seconds(second) + kPromptly);
      Lines expected;
      for (const auto& [id, last] : written) {
        if (second < last + kTtl) expected.push_back("'" + id + "'");
      }
      ASSERT_EQ(grid.Rows("select id from t"), expected) << second;
    }
    EXPECT_GT(grid.Count(Counter::kCheckpoints), 10);
    EXPECT_GT(grid.Count(Counter::kExpired), 10);
    EXPECT_TRUE(IsOk(grid.failure()));
  }
}

}  // namespace
}  // namespace livegrid::test
