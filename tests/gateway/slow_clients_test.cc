// Clients that read slowly, or not at all, or lose their connections.
#include <random>

#include "tests/gateway/rows_fixture.h"

namespace livegrid::test {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr Tuning kMergeAtOnce{.merge_after_bytes = 1};

class SlowClients : public RowsTest {
 protected:
  // Leaves a frame waiting in the gateway, so that later ones are merged.
  void Stall(Viewer& viewer) {
    viewer.CatchUp();
    viewer.link().SetStalled(true);
    for (int i = 0; i < 2; ++i) {
      viewer.session().Barrier([](const absl::Status&) {});
      simulator().RunFor(milliseconds(10));
    }
  }
  void Release(Viewer& viewer) {
    simulator().RunFor(milliseconds(10));
    viewer.link().SetStalled(false);
    viewer.CatchUp();
  }
};
using Resuming = RowsTest;

TEST_F(SlowClients, GetTheNetDifferenceForEachKey) {
  Start({.tuning = kMergeAtOnce});
  Fill(1, 4, 0);
  Viewer& viewer = NewViewer();
  CountingCopy& rows = Subscribe(viewer, "select v from t");
  CountingCopy& top = Subscribe(viewer, "select v from t order by v limit 2");
  Stall(viewer);
  rows.events = top.events = 0;
  Sql("update t set v = 5 where id = 1; update t set v = 0 where id = 1;"
      "delete from t where id = 2; insert into t values (2, 0);"
      "insert into t values (0, -1); delete from t where id = 0;"
      "update t set v = 1 where id = 4; update t set v = 2 where id = 4");
  Release(viewer);
  EXPECT_EQ(rows.events, 1);
  EXPECT_EQ(rows.Sum(0), 2);
  EXPECT_EQ(top.events, 0);
}

TEST_F(SlowClients, ARowThatLeavesAWindowByChangingAndReturnsIsUpdated) {
  Start({.tuning = kMergeAtOnce});
  Sql("insert into t values (1, 10), (2, 20)");
  Viewer& viewer = NewViewer();
  const CountingCopy& top = Subscribe(viewer, "select v from t order by v limit 1");
  const CountingCopy& few = Subscribe(viewer, "select count(*) from t having count(*) <> 3");
  Stall(viewer);
  Sql("update t set v = 30 where id = 1; insert into t values (3, 90); update t set v = 40 where "
      "id = 2;"
      "insert into t values (4, 90)");
  Release(viewer);
  EXPECT_EQ(top.Sum(0), 30);
  EXPECT_EQ(few.Sum(0), 4);
}

TEST_F(SlowClients, MemoryLevelsOffForAReaderThatHasStopped) {
  Start();
  Viewer& viewer = NewViewer();
  const CountingCopy& copy = Subscribe(viewer, "select v from t");
  Stall(viewer);
  // The same rows change, and others come and go.
  const auto churn = [&](int from, int to) {
    for (int round = from; round < to; ++round) {
      Fill(0, 1000, round);
      Fill(1000 * (round + 1), 1000, round);
      Sql("delete from t where id >= 1000");
    }
    simulator().RunFor(milliseconds(10));
    return Count(Counter::kQueuedBytes);
  };
  const uint64_t early = churn(0, 20);
  EXPECT_LT(churn(20, 100), early * 11 / 10);
  Release(viewer);
  EXPECT_THAT(copy.resets, IsEmpty());
  EXPECT_EQ(copy.Sum(0), 99 * 1000);
  EXPECT_EQ(Count(Counter::kQueuedBytes), 0);
}

TEST_F(SlowClients, AtTheLimitEveryChangeReadsTheJournalAndTheRestAreReset) {
  constexpr size_t kQueueBytes = 64 * limits::kKiB;
  Start({.tuning = {.feed_ring_bytes = 16 * limits::kKiB, .log_pass_bytes = 4 * limits::kKiB},
         .limits = {.session_queue_bytes = kQueueBytes}});
  Viewer& viewer = NewViewer();
  const CountingCopy& all = Subscribe(viewer, "select v from t", {.every_change = true});
  const CountingCopy& latest = Subscribe(viewer, "select v from t");
  Viewer& healthy = NewViewer();
  const CountingCopy& unharmed = Subscribe(healthy, "select v from t");
  healthy.CatchUp();
  Stall(viewer);
  for (int round = 1; round <= 100; ++round) {
    Fill(0, 500, round);
    healthy.CatchUp();
    EXPECT_LT(Count(Counter::kQueuedBytes), 2 * kQueueBytes);
  }
  Release(viewer);
  EXPECT_THAT(all.resets, IsEmpty());
  EXPECT_EQ(all.events, 100 * 500);
  EXPECT_GT(Count(Counter::kLogReads), 0);
  EXPECT_THAT(latest.resets, ElementsAre(HasSubstr("limit of 65536 bytes")));
  EXPECT_EQ(latest.Sum(0), 100 * 500);
  EXPECT_EQ(unharmed.events, 100 * 500);
}

TEST_F(SlowClients, ManyTogetherStayNearTheLimitOnAllQueues) {
  Start({.tuning = kMergeAtOnce, .limits = {.all_queues_bytes = limits::kMiB}});
  std::vector<std::pair<Viewer*, CountingCopy*>> clients(10);
  for (auto& [viewer, copy] : clients) {
    viewer = &NewViewer();
    copy = &Subscribe(*viewer, "select v from t");
    Stall(*viewer);
  }
  for (int round = 0; round < 100; ++round) {
    Fill(round * 100, 100, 1);
    EXPECT_LT(Count(Counter::kQueuedBytes), limits::kMiB * 3 / 2);
  }
  for (const auto& [viewer, copy] : clients) {
    Release(*viewer);
    EXPECT_EQ(copy->Sum(0), 10'000);
  }
  EXPECT_THAT(clients.front().second->resets, ElementsAre(HasSubstr("all queues")));
}

TEST_F(SlowClients, BecomeLiveOnATableThatChangesFasterThanTheyRead) {
  Start({.tuning = {.deltas_bytes = 1024, .frame_message_bytes = 4096},
         .limits = {.session_queue_bytes = 256 * limits::kKiB}});
  Fill(0, 5000, 0);
  Viewer& viewer = NewViewer();
  viewer.link().SetDelay(milliseconds(50));
  const CountingCopy& copy = Subscribe(viewer, "select v from t");
  int v = 0;
  const auto write_until_live = [&] {
    for (const int first = v; !copy.is_live(); simulator().RunFor(milliseconds(5))) {
      ASSERT_LT(v - first, 2000);
      Fill(0, 100, ++v);
    }
  };
  write_until_live();
  viewer.link().Disconnect();
  for (int round = 0; round < 200; ++round) Fill(0, 100, ++v);
  viewer.link().Connect();
  write_until_live();
  viewer.CatchUp();
  EXPECT_THAT(copy.resets, IsEmpty());
  EXPECT_EQ(Count(Counter::kResumes), 1);
  EXPECT_EQ(copy.Sum(0), 100 * v);
}

TEST_F(SlowClients, LargeResultsAreRefusedWhileAllQueuesAreFull) {
  Start({.limits = {.all_queues_bytes = 2 * limits::kMiB}});
  Fill(0, 20'000, 1);
  std::vector<std::pair<Viewer*, CountingCopy*>> clients(10);
  for (auto& [viewer, copy] : clients) {
    viewer = &NewViewer();
    viewer->link().SetStalled(true);
    copy = &Subscribe(*viewer, "select id, count(*) from t group by id");
    simulator().RunFor(milliseconds(100));
  }
  EXPECT_LT(Count(Counter::kQueuedBytes), 3 * limits::kMiB);
  Viewer& healthy = NewViewer();
  const CountingCopy& small = Subscribe(healthy, "select count(*) from t");
  const CountingCopy& large = Subscribe(healthy, "select id, count(*) from t group by id");
  healthy.CatchUp();
  EXPECT_EQ(small.Sum(0), 20'000);
  EXPECT_THAT(ErrorOf(large.status()), HasSubstr("limit of 2097152 bytes"));
  for (const auto& [viewer, copy] : clients) Release(*viewer);
  EXPECT_EQ(clients.front().second->size(), 20'000);
}

TEST_F(SlowClients, AnErrorAndAOneShotAnswerDoNotWaitForTheMaximumRate) {
  Start();
  Viewer& viewer = NewViewer();
  viewer.session().SetMaxRate(0.01);
  const CountingCopy& copy = Subscribe(viewer, "select v from t");
  viewer.CatchUp();
  for (int v = 1; v <= 3; ++v) Fill(0, 1, v);
  const CountingCopy& once = Subscribe(viewer, "select v from t", {.once = true});
  EXPECT_TRUE(simulator().RunUntil([&] { return once.is_live(); }, seconds(1)));
  for (int v = 4; v <= 6; ++v) Fill(0, 1, v);
  Sql("drop table t");
  EXPECT_TRUE(simulator().RunUntil([&] { return !copy.status().ok(); }, seconds(1)));
}

TEST_F(SlowClients, ASessionThatOnlySendsIsClosedAtTheLimitOnUnreadAnswers) {
  Start();
  const std::unique_ptr<SessionStream> session = grid().gateway().OpenSession();
  const size_t limit = limits::kSessionQueueBytes + limits::kUnreadAnswerBytes;
  for (uint32_t id = 0; id < (limit / limits::kKiB) + 2; ++id) session->Send(BarrierCommand{id});
  absl::Status answer;
  session->Receive([&](const absl::StatusOr<FrameMessage>& message) { answer = message.status(); });
  simulator().RunUntil([&] { return !answer.ok(); }, seconds(1));
  EXPECT_THAT(ErrorOf(answer), HasSubstr(fmt::format("limit of {} unread bytes", limit)));
}

TEST_F(SlowClients, AMaximumRateSpacesFramesAndMergesUnlessEveryChangeIsAskedFor) {
  Start();
  Viewer& viewer = NewViewer();
  viewer.session().SetMaxRate(4);
  const CountingCopy& merged = Subscribe(viewer, "select v from t");
  const CountingCopy& all = Subscribe(viewer, "select v from t", {.every_change = true});
  viewer.CatchUp();
  const Time start = simulator().Now();
  for (int v = 1; v <= 200; ++v) {
    Fill(0, 1, v);
    simulator().RunFor(milliseconds(10));
  }
  // The last one comes without anything to prompt it.
  ASSERT_TRUE(simulator().RunUntil([&] { return merged.Sum(0) == 200; }, milliseconds(250)));
  const auto quarters = static_cast<size_t>((simulator().Now() - start) / milliseconds(250));
  EXPECT_EQ(viewer.link().traffic().frames_with_rows, quarters + 1);
  EXPECT_EQ(merged.events, quarters + 1);
  EXPECT_EQ(all.events, 200);
}

// Money moves between two tables, so only a session that shows whole transactions adds up.
TEST_F(SlowClients, NoFrameShowsHalfATransaction) {
  for (uint64_t seed = 1; seed <= 60; ++seed) {
    Start({.seed = seed,
           .partitions = 3,
           .tuning = Tuning::Harsh(),
           .limits = {.session_queue_bytes = (seed % 2 == 0 ? 8 : 512) * limits::kKiB}});
    Sql("create table u (id int64 primary key, v int64)");
    Sql("insert into t values (0, 0), (1, 0), (2, 0), (3, 0); insert into u values (0, 0), (1, 0), "
        "(2, 0), (3, 0)");
    std::vector<const CountingCopy*> copies;
    size_t frames = 0;
    Viewer& viewer = NewViewer(0, [&] {
      if (!copies[0]->is_whole || !copies[1]->is_whole) return;
      ++frames;
      EXPECT_EQ(copies[0]->Sum(0), -copies[1]->Sum(0)) << "seed " << seed;
      if (!copies[2]->is_live() || !copies[0]->is_live()) return;
      EXPECT_EQ(copies[0]->Sum(0), copies[2]->Sum(0)) << "seed " << seed;
    });
    copies = {&Subscribe(viewer, "select v from t", {.every_change = seed % 5 < 2}),
              &Subscribe(viewer, "select v from u", {.every_change = seed % 3 == 0}),
              &Subscribe(viewer, "select v from t order by v limit 4")};
    std::mt19937_64 random(seed);
    for (int step = 0; step < 200; ++step) {
      if (random() % 12 == 0) viewer.link().SetStalled(random() % 2 == 0);
      if (random() % 40 == 0) viewer.link().SetDelay(milliseconds(random() % 2 * 10));
      if (random() % 60 == 0) viewer.link().BreakAfter(random() % 5);
      Sql(
          fmt::format("begin; update t set v = v + 1 where id = {0}; update u set v = v - 1 where "
                      "id = {0}; commit",
                      random() % 4));
      simulator().RunFor(milliseconds(random() % 2 * 20));
    }
    Release(viewer);
    EXPECT_EQ(copies[0]->Sum(0), 200);
    EXPECT_GT(frames, 10);
    CloseViewers();
  }
}

TEST_F(Resuming, BreaksDuringTheReplayLoseAndDoubleNothing) {
  Start({.partitions = 3, .tuning = Tuning::Harsh()});
  Viewer& viewer = NewViewer();
  const CountingCopy& copy = Subscribe(viewer, "select v from t");
  viewer.CatchUp();
  viewer.link().Disconnect();
  for (int v = 1; v <= 50; ++v) Fill(0, 4, v);
  viewer.link().Connect();
  for (size_t breaks = 0; copy.events < 150; ++breaks) {
    ASSERT_LT(breaks, 100);
    viewer.link().BreakAfter(10 + breaks);
    const uint64_t resumes = Count(Counter::kResumes);
    simulator().RunUntil([&] { return Count(Counter::kResumes) > resumes; });
  }
  viewer.CatchUp();
  EXPECT_GT(Count(Counter::kResumes), 5);
  EXPECT_THAT(copy.resets, IsEmpty());
  EXPECT_EQ(copy.events, 200);
}

class ResumingLate : public RowsTest {
 protected:
  void SetUp() override {
    Start({.partitions = 2, .tuning = Tuning::Harsh(), .retention = {.age = seconds(30)}});
  }
  // Long enough for the journal and the gateway to forget how it began.
  void WriteForMinutes() {
    for (int round = 1; round <= 30; ++round) {
      Fill(0, 50, round);
      simulator().RunFor(seconds(5));
    }
  }
};

TEST_F(ResumingLate, AQuietSubscriptionsTokenKeepsAdvancing) {
  Viewer& viewer = NewViewer();
  const CountingCopy& quiet = Subscribe(viewer, "select v from t where v < 0");
  viewer.CatchUp();
  WriteForMinutes();
  viewer.link().Disconnect();
  Sql("insert into t values (99, -1)");
  viewer.link().Connect();
  viewer.CatchUp();
  EXPECT_THAT(quiet.resets, IsEmpty());
  EXPECT_EQ(quiet.Sum(0), -1);
}

TEST_F(ResumingLate, ATokenOlderThanTheJournalGivesAReset) {
  Viewer& viewer = NewViewer();
  const CountingCopy& copy = Subscribe(viewer, "select v from t");
  viewer.CatchUp();
  viewer.link().Disconnect();
  WriteForMinutes();
  viewer.link().Connect();
  viewer.CatchUp();
  EXPECT_THAT(copy.resets, ElementsAre(HasSubstr("are gone")));
  EXPECT_EQ(copy.Sum(0), 50 * 30);
}

TEST_F(Resuming, OnAGatewayThatIsBehindWaitsAndNeverGoesBack) {
  Start({.gateways = 2, .tuning = Tuning::Harsh(), .backpressure = false});
  Fill(0, 1, 0);
  Viewer& keeps_it_matching = NewViewer(1);
  Subscribe(keeps_it_matching, "select v from t");
  keeps_it_matching.CatchUp();
  const CountingCopy* copy = nullptr;
  int64_t latest = 0;
  Viewer& viewer =
      NewViewer(0, [&] { EXPECT_LE(std::exchange(latest, copy->Sum(0)), copy->Sum(0)); });
  copy = &Subscribe(viewer, "select v from t");
  viewer.CatchUp();
  Simulator::SetPaused(grid().executor(1), true);
  for (int v = 1; v <= 200; ++v) Fill(0, 1, v);
  viewer.CatchUp();
  viewer.link().Disconnect();
  viewer.link().Connect(1);
  Fill(0, 1, 201);
  simulator().RunFor(seconds(1));
  Simulator::SetPaused(grid().executor(1), false);
  viewer.CatchUp();
  EXPECT_THAT(copy->resets, IsEmpty());
  EXPECT_EQ(copy->events, 202);
  CloseViewers();
}

TEST_F(Resuming, ATokenOfOtherDataOrAnotherQueryGivesAReset) {
  Start({.seed = 1});
  Fill(0, 3, 1);
  Viewer& first = NewViewer();
  const SubscriptionId id = Subscribe(first, "select v from t").id;
  first.CatchUp();
  const std::string token = first.session().Token();
  Sql("alter table t add column w int64");
  const auto resume = [&](const std::string& query) -> const CountingCopy& {
    Viewer& viewer = NewViewer();
    EXPECT_TRUE(IsOk(viewer.session().ResumeFrom(token)));
    const CountingCopy& copy = Subscribe(viewer, query, {.continues = id});
    viewer.CatchUp();
    return copy;
  };
  EXPECT_EQ(resume("select v from t").events, 0);
  EXPECT_THAT(resume("select v from t where v > 0").resets,
              ElementsAre(HasSubstr("another query")));

  EXPECT_EQ(resume("select * from t").layout().columns.size(), 3);

  // The same history with less in it, as from an old copy of the data; then another history.
  for (const uint64_t seed : {1, 2}) {
    Start({.seed = seed});
    if (seed == 2) Fill(0, 3, 1);
    EXPECT_THAT(resume("select v from t").resets, ElementsAre(HasSubstr("replaced")));
  }
}

}  // namespace
}  // namespace livegrid::test
