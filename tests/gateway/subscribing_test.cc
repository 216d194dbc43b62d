// Snapshots, shared work and memory.
#include <malloc.h>

#include "tests/gateway/rows_fixture.h"

namespace livegrid::test {
namespace {

using std::chrono::milliseconds;
using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;

using Subscribing = RowsTest;
using SharedResults = RowsTest;

int64_t HeapBytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
}

TEST_F(Subscribing, ThoseThatStartTogetherShareOneScan) {
  Start();
  Fill(0, 5000, 7);
  Viewer& viewer = NewViewer();
  std::vector<CountingCopy*> copies(1000);
  for (size_t i = 0; i < copies.size(); ++i) {
    copies[i] = &Subscribe(viewer, fmt::format("select id from t where id % 1000 = {}", i));
  }
  viewer.CatchUp();
  for (const CountingCopy* copy : copies) EXPECT_EQ(copy->size(), 5);
  EXPECT_EQ(Count(Counter::kScans), 1);
  EXPECT_EQ(Count(Counter::kScannedRows), 5000);
}

TEST_F(Subscribing, ALookupByKeyDoesNotScan) {
  Start();
  Fill(0, 5000, 7);
  EXPECT_EQ(Sql("select v from t where id in (3, 4, 99999)").results[0].rows.size(), 2);
  EXPECT_EQ(Count(Counter::kScannedRows), 2);
}

TEST_F(Subscribing, AWriteAtAnyMomentOfTheStartIsSeenOnce) {
  for (int delay = 0; delay < 60; ++delay) {
    Start({.seed = static_cast<uint64_t>(delay), .partitions = 2, .tuning = Tuning::Harsh()});
    Fill(0, 4, 1);
    Viewer& viewer = NewViewer();
    const CountingCopy& copy = Subscribe(viewer, "select v from t");
    for (int step = 0; step < delay; ++step) simulator().Step();
    Sql("insert into t values (9, 100)");
    viewer.CatchUp();
    EXPECT_TRUE(copy.is_live());
    EXPECT_EQ(copy.events, 5);
    EXPECT_EQ(copy.Sum(0), 104);
  }
}

TEST_F(Subscribing, ASnapshotFinishesUnderWritesThatNeverPause) {
  Start({.tuning = {.chunk_rows_log2 = 4, .scan_page_bytes = 256, .turn_work = 256}});
  Fill(0, 5000, 0);
  const std::array batches = {Upserts(0, 500, 1), Upserts(0, 500, 2)};
  const std::unique_ptr<WriteStream> stream = grid().gateway().OpenWriteStream();
  Viewer& viewer = NewViewer();
  const CountingCopy& copy = Subscribe(viewer, "select v from t");
  size_t sent = 0;
  size_t answered = 0;
  // Virtual time passes only when nothing runs, so the clock is moved between the steps.
  for (int step = 0; !copy.is_live(); ++step) {
    ASSERT_LT(step, 100'000);
    if (sent - answered < 4) {
      stream->Send({}, batches[sent++ % 2], [&](const auto&) { ++answered; });
    }
    if (!simulator().Step() || step % 50 == 0) simulator().Skip(milliseconds(1));
  }
  EXPECT_GT(answered, 10);
  ASSERT_TRUE(simulator().RunUntil([&] { return answered == sent; }));
  viewer.CatchUp();
  EXPECT_THAT(copy.resets, IsEmpty());
  EXPECT_EQ(copy.Sum(0), 500 * (sent % 2 == 1 ? 1 : 2));
}

TEST_F(Subscribing, AMillionRowsArriveInPartsAndLeaveInBoundedMemory) {
  constexpr size_t kQueueBytes = 8 * limits::kMiB;
  Start({.limits = {.session_queue_bytes = kQueueBytes}});
  Fill(0, 1'000'000, 1);
  uint64_t most_queued = 0;
  const auto watch = [&] { most_queued = std::max(most_queued, Count(Counter::kQueuedBytes)); };
  Viewer& viewer = NewViewer(0, watch);
  const CountingCopy& merged = Subscribe(viewer, "select * from t");
  const CountingCopy& top = Subscribe(viewer, "select * from t order by id desc limit 3");
  Viewer& other = NewViewer(0, watch);
  const CountingCopy& unmerged = Subscribe(other, "select * from t", {.every_change = true});
  viewer.CatchUp();
  other.CatchUp();
  EXPECT_EQ(merged.Sum(1), 1'000'000);
  EXPECT_EQ(top.Sum(0), 999'999 + 999'998 + 999'997);
  EXPECT_GT(viewer.link().traffic().bytes, 4 * limits::kMessageBytes);

  Sql("delete from t");
  viewer.CatchUp();
  other.CatchUp();
  for (const CountingCopy* copy : {&merged, &top, &unmerged}) {
    EXPECT_TRUE(copy->is_live());
    EXPECT_EQ(copy->size(), 0);
  }
  EXPECT_EQ(unmerged.events, 2'000'000);
  EXPECT_LT(viewer.link().traffic().largest_message, limits::kMessageBytes);
  EXPECT_LT(most_queued, 2 * (kQueueBytes + limits::kMiB));
  EXPECT_LT(Count(Counter::kResultBytes), limits::kMiB);
}

TEST_F(Subscribing, ThousandsThatMatchNothingCostWritesNothing) {
  Start();
  Viewer& viewer = NewViewer();
  for (int i = 0; i < 1000; ++i) {
    Subscribe(viewer, fmt::format("select * from t where v = {}", 100 + i));
    Subscribe(viewer, fmt::format("select * from t where v between {} and {}", -i - 9, -i - 1));
    Subscribe(viewer, fmt::format("select * from t where id > {} or v > 5000", 9000 + i));
  }
  viewer.CatchUp();
  Fill(0, 5000, 7);
  viewer.CatchUp();
  EXPECT_EQ(Count(Counter::kCandidates), 0);
}

TEST_F(Subscribing, ARowThatManySubscriptionsOfASessionMatchIsSentOnce) {
  Start();
  Sql("create table notes (id int64 primary key, text string)");
  Viewer& viewer = NewViewer();
  for (int i = 0; i < 50; ++i) {
    Subscribe(viewer, fmt::format("select * from notes where id > {}", i));
  }
  viewer.CatchUp();
  Sql(fmt::format("insert into notes values (100, '{}')", std::string(10'000, 'x')));
  viewer.CatchUp();
  EXPECT_EQ(Count(Counter::kEvents), 50);
  EXPECT_LT(viewer.link().traffic().bytes, 11'000);

  Sql(fmt::format("insert into notes values (101, '{}')", std::string(300'000, 'x')));
  viewer.CatchUp();
  EXPECT_EQ(Count(Counter::kEvents), 100);
  EXPECT_LT(viewer.link().traffic().bytes, 320'000) << "even if it fills a Deltas by itself";
}

TEST_F(Subscribing, ALongTextIsSentOnceWhateverElseEachSubscriptionSelects) {
  Start();
  Sql("create table notes (id int64 primary key, text string)");
  Viewer& viewer = NewViewer();
  for (int i = 0; i < 50; ++i) Subscribe(viewer, fmt::format("select text, id + {} from notes", i));
  viewer.CatchUp();
  Sql(fmt::format("insert into notes values (100, '{}')", std::string(100'000, 'x')));
  viewer.CatchUp();
  EXPECT_EQ(Count(Counter::kEvents), 50);
  EXPECT_LT(viewer.link().traffic().bytes, 110'000);
}

TEST_F(Subscribing, EqualConditionsAreMatchedOnceAndPartWithoutHarm) {
  Start();
  std::vector<Viewer*> viewers;
  std::vector<CountingCopy*> copies;
  for (int i = 0; i < 20; ++i) {
    viewers.push_back(&NewViewer());
    const char* columns = i % 4 == 0 ? "id, v + 0" : "*";
    copies.push_back(
        &Subscribe(*viewers.back(), fmt::format("select {} from t where v > 5", columns)));
  }
  const auto catch_up = [&] { std::ranges::for_each(viewers, &Viewer::CatchUp); };
  catch_up();
  Fill(0, 100, 7);
  catch_up();
  EXPECT_EQ(Count(Counter::kCandidates), 100);
  EXPECT_EQ(Count(Counter::kEvents), 2000);

  viewers[0]->session().Cancel(copies[0]->id);
  EXPECT_TRUE(IsOk(viewers[1]->Modify(copies[1]->id, "select * from t where v > 8")));
  catch_up();
  Fill(0, 10, 9);
  catch_up();
  EXPECT_EQ(copies[0]->Sum(1), 700);
  EXPECT_EQ(copies[1]->Sum(1), 90);
  for (const CountingCopy* copy : std::span(copies).subspan(2)) {
    EXPECT_TRUE(copy->is_live());
    EXPECT_EQ(copy->Sum(1), 720);
  }
}

TEST_F(Subscribing, ManyQuietSessionsAllGetANewTokenWithinASecond) {
  Start();
  std::vector<std::pair<Viewer*, std::string>> tokens;
  for (int i = 0; i < 100; ++i) {
    Viewer& viewer = NewViewer();
    Subscribe(viewer, "select * from t where v < 0");
    viewer.CatchUp();
    tokens.emplace_back(&viewer, viewer.session().Token());
  }
  Fill(0, 1, 7);
  simulator().RunFor(std::chrono::milliseconds(1100));
  for (const auto& [viewer, token] : tokens) EXPECT_NE(viewer->session().Token(), token);
}

TEST_F(Subscribing, FunctionsWorkOnLongTextAndOnlyARowThatFitsNoMessageEndsItsQuery) {
  Start();
  Sql("create table notes (id int64 primary key, s string)");
  const std::string greedy = "select lower(s), upper(s), trim(s), s || '!' from notes";
  Viewer& viewer = NewViewer();
  const CountingCopy& lengths = Subscribe(
      viewer, "select length(coalesce(s, '') || '!') from notes where upper(s) like 'XX%'");
  const CountingCopy& early = Subscribe(viewer, greedy);
  viewer.CatchUp();
  Sql(fmt::format("insert into notes values (1, '{}'); update notes set s = s || s",
                  std::string(450'000, 'x')));
  const CountingCopy& late = Subscribe(viewer, greedy);
  viewer.CatchUp();
  EXPECT_EQ(lengths.Sum(0), 900'001);
  EXPECT_EQ(early.events, 1);
  EXPECT_THAT(ErrorOf(early.status()), HasSubstr("limit of 3 MiB"));
  EXPECT_THAT(ErrorOf(late.status()), HasSubstr("limit of 3 MiB"));
  EXPECT_THAT(ErrorOf(grid().Sql("update notes set s = s || s").error), HasSubstr("limit"));
  EXPECT_EQ(Count(Counter::kSubscriptions), 1);
}

TEST_F(Subscribing, ParametersAreValuesInStatementsAndQueries) {
  Start();
  Viewer& viewer = NewViewer();
  const CountingCopy& copy =
      Subscribe(viewer, "select v from t where v > $1", {.parameters = {int64_t{5}}});
  std::optional<SqlResponse> response;
  grid().gateway().RunSql(
      {.statements = "insert into t values (1, $1), (2, $2); select $3 from t where v = $2",
       .parameters = {int64_t{5}, int64_t{6}, std::string("'; drop table t")}},
      [&](SqlResponse answer) { response = std::move(answer); });
  ASSERT_TRUE(simulator().RunUntil([&] { return response.has_value(); }));
  ASSERT_TRUE(IsOk(response->error));
  EXPECT_EQ(response->results[1].rows[0][0], Value(std::string("'; drop table t")));
  viewer.CatchUp();
  EXPECT_EQ(copy.Sum(0), 6);
}

TEST_F(Subscribing, MemoryReturnsAfterAHundredThousandComeAndGo) {
  Start();
  Fill(0, 10, 1);
  Viewer& viewer = NewViewer();
  const CountingCopy& stays = Subscribe(viewer, "select * from t where v = 1");
  int serial = 0;
  // Half are cancelled, and the others' client vanishes.
  const auto churn = [&](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      std::array<client::LiveCopy, 100> copies;
      Viewer vanishing(grid());
      Viewer& owner = round % 2 == 0 ? viewer : vanishing;
      std::vector<SubscriptionId> ids;
      for (client::LiveCopy& copy : copies) {
        ++serial;
        const char* window = serial % 10 == 0 ? "order by 1 limit 2" : "";
        ids.push_back(owner.session().Subscribe(
            fmt::format("select v + {0} as x{0} from t where v = {0} {1}", serial, window), copy));
      }
      owner.CatchUp();
      for (const SubscriptionId id : ids) {
        if (&owner == &viewer) viewer.session().Cancel(id);
      }
    }
    viewer.CatchUp();
    simulator().RunFor(std::chrono::seconds(2));
  };
  churn(20);
  const int64_t before = HeapBytes();
  churn(1000);
  EXPECT_LT(HeapBytes() - before, 1'000'000);
  EXPECT_EQ(Count(Counter::kSubscriptions), 1);
  EXPECT_EQ(Count(Counter::kSessions), 1);
  EXPECT_EQ(Count(Counter::kResults), 0);
  EXPECT_EQ(Count(Counter::kResultBytes), 0);
  EXPECT_EQ(stays.size(), 10);
}

TEST_F(Subscribing, AColumnCanBeAddedAndQueriedAtAnyMomentOfAPass) {
  for (uint64_t seed = 1; seed <= 10; ++seed) {
    Start({.seed = seed, .partitions = 1, .tuning = Tuning::Harsh()});
    Viewer& viewer = NewViewer();
    const CountingCopy& old = Subscribe(viewer, "select * from t");
    viewer.CatchUp();
    Fill(0, 40'000, 1);
    Sql("alter table t add column w int64");
    const CountingCopy& young = Subscribe(viewer, "select w from t where w > 0");
    Sql("update t set w = 5 where id < 3");
    viewer.CatchUp();
    EXPECT_EQ(old.events, 40'000);
    EXPECT_EQ(young.Sum(0), 15);
  }
}

TEST_F(Subscribing, DroppingATableEndsItsQueriesEvenIfItIsMadeAgain) {
  Start();
  Viewer& viewer = NewViewer();
  const CountingCopy& rows = Subscribe(viewer, "select * from t");
  const CountingCopy& count = Subscribe(viewer, "select count(*) from t");
  viewer.CatchUp();
  Sql("drop table t; create table t (id int64 primary key, v int64); insert into t values (1, 1)");
  const CountingCopy& anew = Subscribe(viewer, "select count(*) from t");
  viewer.CatchUp();
  EXPECT_THAT(ErrorOf(rows.status()), HasSubstr("dropped"));
  EXPECT_THAT(ErrorOf(count.status()), HasSubstr("dropped"));
  EXPECT_EQ(anew.Sum(0), 1);
  EXPECT_EQ(Count(Counter::kResults), 1);
}

TEST_F(SharedResults, QueriesThatDifferOnlyInTheirWindowsShareOne) {
  Start();
  Fill(0, 100, 1);
  Viewer& viewer = NewViewer();
  const CountingCopy& first = Subscribe(viewer, "select id from t order by id limit 2");
  viewer.CatchUp();
  Viewer& other = NewViewer();
  const CountingCopy& later = Subscribe(other, "SELECT id FROM t ORDER BY id LIMIT 1 OFFSET 50");
  other.CatchUp();
  EXPECT_TRUE(IsOk(other.Modify(later.id, "select id from t order by id limit 1 offset 70")));
  Sql("delete from t where id = 0");
  viewer.CatchUp();
  other.CatchUp();
  EXPECT_EQ(first.Sum(0), 1 + 2);
  EXPECT_EQ(later.Sum(0), 71);
  EXPECT_EQ(Count(Counter::kResults), 1);
  EXPECT_EQ(Count(Counter::kScans), 1);
}

TEST_F(SharedResults, ANewcomerIsExactWheneverTheLastReaderLeaves) {
  for (int delay = 0; delay < 25; ++delay) {
    Start({.seed = static_cast<uint64_t>(delay), .partitions = 2, .tuning = Tuning::Harsh()});
    Viewer& leaving = NewViewer();
    const CountingCopy& old = Subscribe(leaving, "select count(*) from t");
    leaving.CatchUp();
    Viewer& joining = NewViewer();
    joining.CatchUp();
    Fill(0, 20, 1);
    leaving.session().Cancel(old.id);
    for (int step = 0; step < delay; ++step) simulator().Step();
    const CountingCopy& young = Subscribe(joining, "select count(*) from t");
    Fill(20, 5, 1);
    joining.CatchUp();
    EXPECT_TRUE(young.is_live());
    EXPECT_EQ(young.Sum(0), 25);
  }
}

TEST_F(SharedResults, OneThatPassesItsMemoryLimitEndsAndOthersGoOn) {
  Start({.limits = {.result_bytes = 256 * limits::kKiB}});
  Viewer& viewer = NewViewer();
  const CountingCopy& greedy = Subscribe(viewer, "select id, count(*) from t group by id");
  const CountingCopy& modest = Subscribe(viewer, "select v, count(*) from t group by v");
  viewer.CatchUp();
  Fill(0, 50'000, 1);
  const CountingCopy& late = Subscribe(viewer, "select id from t order by v limit 1");
  viewer.CatchUp();
  EXPECT_THAT(ErrorOf(greedy.status()), AllOf(HasSubstr("limit"), HasSubstr("262144")));
  EXPECT_THAT(ErrorOf(late.status()), HasSubstr("limit"));
  EXPECT_THAT(ErrorOf(grid().Sql("select id from t order by v").error), HasSubstr("limit"));
  EXPECT_EQ(modest.Sum(1), 50'000);
  EXPECT_EQ(Count(Counter::kResults), 1);

  // The nodes reduce these, so the gateway never holds the rows.
  EXPECT_EQ(Sql("select id from t order by id desc limit 1").results[0].rows[0][0],
            Value(int64_t{49'999}));
  EXPECT_EQ(Sql("select max(id) from t").results[0].rows[0][0], Value(int64_t{49'999}));
}

TEST_F(SharedResults, AWindowTooDeepForTheMemoryLimitEndsNoOtherReader) {
  Start({.limits = {.result_bytes = 3 * limits::kMiB}});
  Fill(0, 50'000, 1);
  Viewer& viewer = NewViewer();
  const CountingCopy& first = Subscribe(viewer, "select id from t order by id limit 2");
  viewer.CatchUp();
  const CountingCopy& near = Subscribe(viewer, "select id from t order by id limit 2 offset 100");
  const CountingCopy& deep = Subscribe(viewer, "select id from t order by id limit 2 offset 49000");
  viewer.CatchUp();
  Sql("delete from t where id = 0");
  viewer.CatchUp();
  EXPECT_THAT(ErrorOf(deep.status()), HasSubstr("limit of 3 MiB"));
  EXPECT_EQ(first.Sum(0), 1 + 2);
  EXPECT_EQ(near.Sum(0), 101 + 102);
}

TEST_F(SharedResults, AWindowThatTakesSeveralTurnsToSortSurvivesAnotherBeingCancelled) {
  Start();
  Fill(0, 50'000, 1);
  Viewer& viewer = NewViewer();
  const CountingCopy& first = Subscribe(viewer, "select id from t order by id limit 2");
  viewer.CatchUp();
  const CountingCopy& gone = Subscribe(viewer, "select id from t order by id limit 2 offset 49000");
  const CountingCopy& deep = Subscribe(viewer, "select id from t order by id limit 2 offset 40000");
  viewer.session().Cancel(gone.id);
  Sql("delete from t where id = 0");
  viewer.CatchUp();
  EXPECT_EQ(first.Sum(0), 1 + 2);
  EXPECT_EQ(deep.Sum(0), 40'001 + 40'002);
}

TEST_F(SharedResults, OneThatIsLargerThanTheSessionsQueueStillArrives) {
  Start({.limits = {.session_queue_bytes = 64 * limits::kKiB}});
  Fill(0, 50'000, 1);
  Viewer& viewer = NewViewer();
  viewer.link().SetStalled(true);
  const CountingCopy& groups = Subscribe(viewer, "select id, count(*) from t group by id");
  simulator().RunFor(milliseconds(100));
  Fill(50'000, 10, 1);
  viewer.link().SetStalled(false);
  viewer.CatchUp();
  EXPECT_THAT(groups.resets, IsEmpty());
  EXPECT_EQ(groups.size(), 50'010);
}

}  // namespace
}  // namespace livegrid::test
