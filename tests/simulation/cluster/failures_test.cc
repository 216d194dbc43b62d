// What docs/cluster.md says that each failure does, one at a time. The seeds mix them.
#include <gmock/gmock.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "client/cpp/caller.h"
#include "client/cpp/live_copy.h"
#include "client/cpp/session.h"
#include "client/cpp/writer.h"
#include "common/data/named_write.h"
#include "common/data/system_tables.h"
#include "tests/simulation/cluster/world/simulated_cluster.h"
#include "tests/support/status_matchers.h"

namespace livegrid::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr PartitionId kPartition{0};

// A copy of the one row, and all that it has heard besides rows.
struct Watcher : client::LiveCopy {
  void OnLive() override { Hear("live"), LiveCopy::OnLive(); }
  void OnStale(const absl::Status& why) override { Hear("stale", why), LiveCopy::OnStale(why); }
  void OnReset(const absl::Status& why) override { Hear("reset", why), LiveCopy::OnReset(why); }
  void Hear(std::string what, const absl::Status& why = {}) {
    heard.push_back(std::move(what));
    if (!why.ok()) reason = Message(why);
  }

  std::vector<std::string> heard;
  std::string reason;
};

// One partition with one counter, and a subscriber to it.
class Failures : public testing::Test {
 protected:
  void Start(ClusterOptions options = {}) {
    options.partitions = 1;
    cluster_.emplace(options);
    Settle();
    Run("create table t (id int64 primary key, n int64); insert into t values (1, 0)");
    link_ = cluster_->Connect();
    caller_.emplace(cluster_->client_executor(), *link_, WriterId{7});
    session_.emplace(cluster_->client_executor(), *link_);
    session_->Subscribe("select n from t", watcher_, {.every_change = true});
    EXPECT_THAT(Heard(), ElementsAre("live"));
  }

  SimulatedCluster& cluster() { return *cluster_; }
  const Placement& placement() { return cluster_->map()[kPartition]; }
  Host primary() { return cluster_->PrimaryOf(kPartition); }
  Host follower() { return cluster_->HostOf(placement().target.at(1)); }
  void Settle() { ASSERT_TRUE(IsOk(cluster_->Settle())); }

  SqlResponse Run(std::string statements, size_t gateway = 0) {
    SqlResponse response = cluster_->Sql(std::move(statements), gateway);
    EXPECT_TRUE(IsOk(response.error));
    return response;
  }
  // Returns how long it took.
  Duration Increment() {
    const Time start = cluster_->world().Now();
    Run("update t set n = n + 1");
    return cluster_->world().Now() - start;
  }
  // The answer comes in its own time.
  std::optional<SqlResponse>& Send(std::string statements) {
    auto& answer = answers_.emplace_back();
    caller_->Sql(std::move(statements), {},
                 [&answer](SqlResponse given) { answer = std::move(given); });
    return answer;
  }
  absl::StatusOr<AdminResponse> Administer(AdminRequest request) {
    std::optional<absl::StatusOr<AdminResponse>> answer;
    caller_->Administer(std::move(request), [&](auto given) { answer = std::move(given); });
    cluster_->RunUntil([&] { return answer.has_value(); });
    return answer.value();
  }

  // Since the last call.
  std::vector<std::string> Heard() {
    cluster_->RunFor(1s);
    return std::exchange(watcher_.heard, {});
  }
  void ExpectCount(int64_t count) {
    EXPECT_EQ(Run("select n from t").results.at(0).rows.at(0).at(0), Value(count));
    cluster_->RunFor(1s);
    ASSERT_EQ(watcher_.size(), 1);
    EXPECT_EQ(watcher_.Row(0).at(0), Value(count));
    EXPECT_TRUE(IsOk(watcher_.status()));
  }

  std::optional<SimulatedCluster> cluster_;
  std::unique_ptr<ClientLink> link_;
  std::deque<std::optional<SqlResponse>> answers_;
  std::optional<client::Caller> caller_;
  Watcher watcher_;
  std::optional<client::Session> session_;
};

TEST_F(Failures, ARepairThatOnlyCrawlsMakesSubscribersStale) {
  Start({.gateways = 2, .tuning = Tuning::Harsh()});
  cluster().bus().SetFaults(Host::Gateway(0), {.lost = 100});
  cluster().Pause(Host::Gateway(0));
  for (int i = 0; i < 20; ++i) Run("update t set n = n + 1", /*gateway=*/1);
  cluster().disk(primary()).SetDelay(500ms);  // For each record that is read.
  cluster().Resume(Host::Gateway(0));
  cluster().RunFor(3s);
  EXPECT_THAT(Heard(), ElementsAre("stale"));
  EXPECT_THAT(watcher_.reason, HasSubstr("that the bus did not bring"));

  cluster().disk(primary()).SetDelay(Disk::kUsualDelay);
  cluster().RunFor(2s);
  EXPECT_THAT(Heard(), ElementsAre("live"));
  ExpectCount(20);
}

TEST_F(Failures, ADeadPrimaryCostsItsLeaseAndItTakesItsPlaceBack) {
  Start();
  const Host first = primary();
  cluster().Crash(first);
  EXPECT_LT(Increment(), 3s);
  EXPECT_THAT(Heard(), ElementsAre("stale", "live"));
  cluster().Start(first);
  Settle();
  EXPECT_EQ(primary(), first);
  EXPECT_THAT(Heard(), IsEmpty());
  ExpectCount(1);
}

TEST_F(Failures, AFollowerThatHangsIsLeftBehindBeforeItsLeaseEnds) {
  Start();
  cluster().Pause(follower());
  EXPECT_LT(Increment(), 1800ms);
  EXPECT_EQ(placement().in_sync.size(), 1);
}

TEST_F(Failures, AFollowerWhoseDiskHangsIsLeftBehind) {
  Start();
  cluster().disk(follower()).SetDelay(1000s);
  EXPECT_LT(Increment(), 1800ms);
  EXPECT_LT(Increment(), 100ms);
}

TEST_F(Failures, APrimaryWhoseDiskHangsExitsAndIsReplaced) {
  Start();
  cluster().disk(primary()).SetDelay(1000s);
  EXPECT_LT(Increment(), 25s);
  EXPECT_THAT(cluster().world().complaints(), ElementsAre(HasSubstr("the disk has not answered")));
  ExpectCount(1);
}

TEST_F(Failures, TheOnlyReplicaSaysThatItsDiskHangsAndGoesOnWhenItAnswers) {
  Start({.nodes = 1, .replicas = 1});

  cluster().disk(primary()).SetDelay(20 * 2 * limits::kNodeHang);  // A twentieth is the least.
  Send("update t set n = n + 1");
  cluster().RunFor(1s);
  cluster().disk(primary()).SetDelay(Disk::kUsualDelay);
  cluster().RunFor(limits::kNodeHang + 3s);
  EXPECT_THAT(Heard(), ElementsAre("stale"));
  EXPECT_THAT(watcher_.reason, HasSubstr("the disk of node"));
  EXPECT_THAT(cluster().world().complaints(), ElementsAre(HasSubstr("the disk has not answered")));

  ASSERT_TRUE(cluster().RunUntil([&] { return !watcher_.heard.empty(); }, 800s));
  EXPECT_THAT(Heard(), ElementsAre("live"));
  ExpectCount(1);
}

TEST_F(Failures, AStopTakesNoLongerThanItsLimitThoughNoHandOverCanEnd) {
  Start({.nodes = 2, .min_in_sync = 2});
  const Host first = primary();
  cluster().disk(follower()).SetDelay(1000s);
  Send("update t set n = n + 1");
  cluster().RunFor(1s);
  cluster().Stop(first);
  cluster().RunFor(limits::kHandOverTime - 1s);
  EXPECT_TRUE(cluster().IsUp(first));
  cluster().RunFor(1100ms);
  EXPECT_FALSE(cluster().IsUp(first));
}

TEST_F(Failures, AStopAJoinAndADrainAreOnlyAPause) {
  Start({.nodes = 2});
  const auto expect_only_pauses = [&] {
    for (int i = 0; i < 200; ++i) EXPECT_LT(Increment(), 200ms);
  };
  const Host first = primary();
  cluster().Stop(first);
  expect_only_pauses();
  EXPECT_FALSE(cluster().IsUp(first));
  cluster().Start(first);
  cluster().Start(Host::Node(2));
  expect_only_pauses();
  Settle();
  const NodeId drained = placement().primary;
  cluster().SetDraining(primary(), true);
  expect_only_pauses();
  Settle();
  EXPECT_FALSE(placement().Involves(drained));
  EXPECT_THAT(Heard(), IsEmpty());
  ExpectCount(600);
  EXPECT_EQ(cluster().disk(drained).Head(kPartition), Sequence{});
  EXPECT_EQ(cluster().Total(Counter::kTruncations), 0);
}

TEST_F(Failures, AClusterThatIsStoppedAtOnceStartsFromAnyReplica) {
  Start();
  Increment();
  const Host second = follower();
  for (const Host node : cluster().nodes()) cluster().Stop(node);
  cluster().RunFor(5s);
  EXPECT_EQ(placement().in_sync.size(), 2);
  cluster().Start(second);
  ExpectCount(1);
}

TEST_F(Failures, AWriteWithoutAnIdentityIsNotInvitedToRetry) {
  Start({.nodes = 1, .replicas = 1});
  cluster().Kill(primary());
  std::optional<SqlResponse> answer;
  link_->RunSql({"update t set n = n + 1"}, [&](SqlResponse given) { answer = std::move(given); });
  cluster().RunFor(10s);
  EXPECT_TRUE(absl::IsUnknown(answer.value().error));
  EXPECT_THAT(ErrorOf(answer->error), HasSubstr("cannot reach partition 0"));
}

TEST(ManyPartitions, CatchUpOneAfterAnotherWithoutAPause) {
  SimulatedCluster cluster({.nodes = 2, .partitions = 256});
  ASSERT_TRUE(IsOk(cluster.Settle()));
  ASSERT_TRUE(IsOk(cluster.Sql("create table t (id int64 primary key)").error));
  cluster.Stop(Host::Node(1));
  cluster.RunFor(2s);
  ASSERT_TRUE(IsOk(cluster.Sql("delete from t").error));  // A record in every partition.
  cluster.Start(Host::Node(1));
  EXPECT_TRUE(IsOk(cluster.Settle(3s)));
}

TEST(ManyPartitions, AreMovedOnlyAFewAtATime) {
  SimulatedCluster cluster(
      {.nodes = 1, .partitions = 8, .copy_bytes_per_second = 10'000, .tuning = Tuning::Harsh()});
  ASSERT_TRUE(IsOk(cluster.Settle()));
  ASSERT_TRUE(IsOk(cluster.Sql("create table t (id int64 primary key)").error));
  for (int i = 0; i < 10; ++i) ASSERT_TRUE(IsOk(cluster.Sql("delete from t").error));
  cluster.Start(Host::Node(1));
  size_t most = 0;
  ASSERT_TRUE(cluster.RunUntil([&] {
    size_t partly_sent = 0;
    for (PartitionId id{}; Raw(id) < 8; id = Next(id)) {
      const Sequence head = cluster.disk(Host::Node(1)).Head(id);
      if (head > Sequence{} && head < Sequence{10}) ++partly_sent;
    }
    most = std::max(most, partly_sent);
    return cluster.CheckSettled().ok();
  }));
  EXPECT_EQ(most, limits::kTransfers);
}

TEST_F(Failures, AtTheMinimumWritesWaitUntilAnotherNodeHasBeenFilled) {
  Start({.nodes = 2, .min_in_sync = 2, .tuning = Tuning::Harsh(), .retention = {.bytes = 0}});
  cluster().RunFor(2s);  // For the journal to be trimmed.
  cluster().Crash(follower());
  const auto& answer = Send("update t set n = n + 1");
  cluster().RunFor(20s);
  EXPECT_FALSE(answer);
  EXPECT_THAT(Heard(), ElementsAre("stale"));
  EXPECT_EQ(watcher_.Row(0).at(0), Value(int64_t{0}));

  cluster().Start(Host::Node(2));
  ASSERT_TRUE(cluster().RunUntil([&] { return answer.has_value(); }, 3s));
  EXPECT_TRUE(IsOk(answer->error));
  EXPECT_EQ(cluster().Total(Counter::kCopies), 1);
  EXPECT_THAT(Heard(), ElementsAre("live"));
  ExpectCount(1);
}

TEST_F(Failures, AFenceIsCopiedToANewReplicaAndHoldsThere) {
  Start({.nodes = 1, .tuning = Tuning::Harsh(), .retention = {.bytes = 0}});
  client::Writer writer(cluster().client_executor(), *link_, {}, WriterId{8});
  // Returns the rows written.
  const auto write = [&](const std::vector<std::pair<OperationKind, int>>& tokens) {
    WriteBatchBuilder batch;
    for (const auto& [kind, token] : tokens) {
      const NamedOperation operation{.kind = kind,
                                     .row = {{"slot", 0}, {"name", "f"}, {"token", token}}};
      EXPECT_TRUE(IsOk(AddNamedOperation(operation, SystemTable(kFencesTable), false, batch)));
    }
    std::optional<uint64_t> rows;
    EXPECT_TRUE(
        IsOk(writer.Send(batch.Finish(), [&](const auto& given) { rows = Unwrap(given).rows; })));
    cluster().RunUntil([&] { return rows.has_value(); });
    return rows;
  };
  EXPECT_EQ(write({{OperationKind::kAdd, 1}}), 1);
  cluster().RunFor(2s);  // For the journal to be trimmed.
  cluster().Start(Host::Node(1));
  Settle();
  EXPECT_EQ(cluster().Total(Counter::kCopies), 1);
  EXPECT_EQ(write({{OperationKind::kFence, 1}, {OperationKind::kUpdate, 2}}), 1);
  cluster().Crash(primary());
  EXPECT_EQ(write({{OperationKind::kFence, 1}, {OperationKind::kUpdate, 3}}), 0);
  EXPECT_EQ(write({{OperationKind::kFence, 2}, {OperationKind::kUpdate, 3}}), 1);
}

TEST_F(Failures, AWriteThatCannotBeCommittedNamesTheCause) {
  Start({.nodes = 2, .min_in_sync = 2});
  cluster().Crash(follower());
  EXPECT_THAT(ErrorOf(cluster().Sql("update t set n = 1").error), HasSubstr("--min-in-sync is 2"));
}

TEST_F(Failures, AStaleReplicaIsPromotedOnlyByRecover) {
  Start({.nodes = 2});
  Increment();
  const Host first = primary();
  const Host second = follower();
  cluster().Crash(second);
  Increment();
  cluster().Crash(first);
  cluster().Start(second);
  watcher_.heard.clear();
  cluster().RunFor(40s);
  EXPECT_EQ(primary(), first);
  EXPECT_THAT(Heard(), ElementsAre("stale"));
  EXPECT_THAT(watcher_.reason, HasSubstr("partition 0 is silent"));

  ASSERT_TRUE(IsOk(Administer({.action = AdminRequest::Action::kRecover})));
  EXPECT_THAT(Heard(), ElementsAre("reset", "live"));
  ExpectCount(1);

  // The first comes back with a committed record that the grid has given up.
  Run("update t set n = 10");
  cluster().Start(first);
  Settle();
  cluster().Crash(second);
  ExpectCount(10);
}

TEST_F(Failures, AReplicaThatMayHaveLostUnsyncedWritesServesOnlyAfterRecover) {
  Start({.nodes = 1, .replicas = 1});
  Increment();
  const Host node = primary();
  cluster().Crash(node);
  cluster().disk(node).may_have_lost_writes() = true;
  cluster().Start(node);
  cluster().RunFor(10s);
  EXPECT_THAT(Heard(), ElementsAre("stale"));
  ASSERT_TRUE(IsOk(Administer({.action = AdminRequest::Action::kRecover})));
  EXPECT_THAT(Heard(), ElementsAre("reset", "live"));
  Increment();
  ExpectCount(2);
}

TEST_F(Failures, RowsExpireOnTimeUnderANewPrimary) {
  Start();
  Run("create table u (id int64 primary key) ttl '20s'; insert into u values (1), (2)");
  cluster().RunFor(10s);
  Run("upsert into u values (2)");
  cluster().Crash(primary());
  const auto rows_after = [&](Duration duration) {
    cluster().RunFor(duration);
    return Run("select id from u").results.at(0).rows.size();
  };
  EXPECT_EQ(rows_after(9s), 2);
  EXPECT_EQ(rows_after(2s), 1);
  EXPECT_EQ(rows_after(10s), 0);
}

TEST_F(Failures, APrimaryFromAnOldCopyOfItsDiskGivesWayToItsFollower) {
  Start({.nodes = 2});
  const Host first = primary();
  const Sequence old_head = cluster().disk(first).Head(kPartition);
  Increment();
  cluster().RunFor(1s);
  // Without etcd's ear the follower cannot take over, so the primary comes back as the primary.
  cluster().Cut(follower(), Host::Etcd());
  cluster().Crash(first);
  ASSERT_TRUE(IsOk(cluster().disk(first).journal().Truncate(kPartition, old_head)));
  cluster().Start(first);
  ASSERT_TRUE(cluster().RunUntil([&] { return primary() != first; }));
  cluster().Mend(primary(), Host::Etcd());
  Settle();
  ExpectCount(1);
}

TEST_F(Failures, WithoutEtcdWritesGoOnAndOnlyTheCatalogueWaits) {
  Start();
  cluster().SetEtcdDown(true);
  const auto& created = Send("create table u (id int64 primary key)");
  for (int i = 0; i < 20; ++i) {
    cluster().RunFor(1s);
    EXPECT_LT(Increment(), 100ms);
  }
  EXPECT_FALSE(created);
  cluster().SetEtcdDown(false);
  ASSERT_TRUE(cluster().RunUntil([&] { return created.has_value(); }));
  EXPECT_TRUE(IsOk(created->error));
  EXPECT_THAT(Heard(), IsEmpty());
  EXPECT_EQ(cluster().Total(Counter::kFailovers), 0);
}

TEST_F(Failures, NodesHaltWhenEtcdHasAnotherGridAndDeleteNothing) {
  Start({.nodes = 2});
  const Host first = primary();
  const Sequence head = cluster().disk(first).Head(kPartition);
  cluster().etcd().Edit([](ClusterMap& map) { map.grid = GridId{99}; });
  cluster().RunFor(5s);
  EXPECT_THAT(cluster().world().complaints(),
              ElementsAre(HasSubstr("another grid"), HasSubstr("another grid")));
  EXPECT_EQ(cluster().disk(first).Head(kPartition), head);
  EXPECT_THAT(Heard(), ElementsAre("stale"));
}

TEST_F(Failures, NodesHaltWhenEtcdHasGoneAnotherWayAndDeleteNothing) {
  Start({.nodes = 2});
  const Host first = primary();
  const Sequence head = cluster().disk(first).Head(kPartition);
  cluster().etcd().Edit([](ClusterMap& map) { ++map.stamps.back(); });
  cluster().RunFor(5s);
  EXPECT_THAT(cluster().world().complaints(),
              ElementsAre(HasSubstr("etcd has gone back"), HasSubstr("etcd has gone back")));
  EXPECT_EQ(cluster().disk(first).Head(kPartition), head);
}

TEST_F(Failures, ANodeHaltsWhenACopyOfItsDirectoryHasJoined) {
  Start();
  const NodeId copied = placement().primary;
  cluster().etcd().Edit([&](ClusterMap& map) {
    ++std::ranges::find(map.nodes, copied, &NodeEntry::id)->incarnation;
  });
  cluster().RunFor(1s);
  EXPECT_THAT(cluster().world().complaints(), ElementsAre(HasSubstr("a copy of this node's data")));
  Increment();
  ExpectCount(1);
}

TEST_F(Failures, ANodeBeyondTheLimitDoesNotJoin) {
  Start({.nodes = 1});
  cluster().etcd().Edit([](ClusterMap& map) {
    for (NodeId id{1}; map.nodes.size() < limits::kNodes; id = Next(id)) {
      if (map.FindNode(id) == nullptr) map.nodes.push_back({id, fmt::format("dead-{}", Raw(id))});
    }
  });
  cluster().Start(Host::Node(1));
  cluster().RunFor(1s);
  EXPECT_THAT(cluster().world().complaints(), ElementsAre(HasSubstr("limit of 1024 nodes")));
}

TEST_F(Failures, ATableIsKnownToEveryGatewayOnceItsCreationIsAnswered) {
  Start({.gateways = 2});
  cluster().etcd().SetWatchLag(Host::Gateway(1), 700ms);
  Run("create table u (id int64 primary key)", 0);
  Run("insert into u values (1)", 1);
}

TEST_F(Failures, AGatewayThatIsCutOffFromEtcdFollowsTablesAndFailovers) {
  Start({.gateways = 2});
  cluster().Cut(Host::Gateway(0), Host::Etcd());
  cluster().Cut(Host::Etcd(), Host::Gateway(0));
  Run("create table u (id int64 primary key)", 1);
  const auto& inserted = Send("insert into u values (1); update t set n = 1");
  cluster().Kill(primary());
  cluster().RunFor(5s);
  EXPECT_TRUE(IsOk(inserted.value().error));
  EXPECT_THAT(Heard(), ElementsAre("stale", "live"));
  ExpectCount(1);
}

TEST_F(Failures, AGatewayThatIsCutOffFromEverythingDoesNotDenyANewTable) {
  Start({.gateways = 2});
  cluster().Cut(Host::Gateway(0), Host::Etcd());
  cluster().Cut(Host::Etcd(), Host::Gateway(0));
  for (const Host node : cluster().nodes()) cluster().Cut(node, Host::Gateway(0));
  Run("create table u (id int64 primary key)", 1);
  const auto& inserted = Send("insert into u values (1)");
  cluster().RunFor(1s);
  EXPECT_TRUE(!inserted || inserted->error.ok());
}

TEST_F(Failures, ARestartOutwaitsItsOldLeaseThroughAnOutageOfEtcd) {
  Start();
  const Host node = follower();
  cluster().Kill(node);
  cluster().Start(node);
  cluster().RunFor(500ms);
  cluster().SetEtcdDown(true);
  cluster().RunFor(30s);
  cluster().SetEtcdDown(false);
  Settle();
  EXPECT_TRUE(cluster().IsUp(node));
}

TEST_F(Failures, ASilentBusOnlyMakesEventsLate) {
  Start();
  cluster().bus().SetFaults(Host::Gateway(0), {.lost = 100});
  for (int i = 0; i < 5; ++i) {
    Increment();
    ExpectCount(i + 1);
  }
  EXPECT_THAT(Heard(), IsEmpty());
  EXPECT_GE(cluster().Total(Counter::kRepairs), 5);
}

TEST_F(Failures, ASubscriptionThatStartsDuringAFailoverIsNotReset) {
  Start();
  cluster().Kill(primary());
  Watcher late;
  session_->Subscribe("select * from t", late);
  cluster().RunFor(5s);
  EXPECT_THAT(late.heard, ElementsAre("stale", "live"));
  EXPECT_EQ(late.size(), 1);
  session_.reset();
}

TEST_F(Failures, AMovedPartitionTakesItsJournalAlong) {
  Start({.nodes = 1,
         .gateways = 2,
         .replicas = 1,
         .tuning = Tuning::Harsh(),
         .retention = {.bytes = 20'000}});
  for (int i = 0; i < 300; ++i) Increment();
  ExpectCount(300);
  ASSERT_GT(cluster().disk(primary()).Start(kPartition), Sequence{});
  const std::string token = session_->Token();
  session_.reset();
  for (int i = 0; i < 30; ++i) Increment();

  cluster().Start(Host::Node(1));
  cluster().SetDraining(Host::Node(0), true);
  Settle();
  EXPECT_EQ(cluster().Total(Counter::kCopies), 1);
  session_.emplace(cluster().client_executor(), *link_);
  ASSERT_TRUE(IsOk(session_->ResumeFrom(token)));
  session_->Subscribe("select n from t", watcher_, {.continues = SubscriptionId{1}});
  EXPECT_THAT(Heard(), ElementsAre("live"));
  ExpectCount(330);
}

TEST_F(Failures, AMoveKeepsToItsRateAndOutlastsTheJournalsAge) {
  Start({.nodes = 1,
         .replicas = 1,
         .copy_bytes_per_second = 100,
         .tuning = Tuning::Harsh(),
         .retention = {.age = 5s}});
  for (int i = 0; i < 800; ++i) Increment();
  cluster().RunFor(2s);
  const size_t records = Raw(cluster().disk(primary()).Head(kPartition)) -
                         Raw(cluster().disk(primary()).Start(kPartition));
  ASSERT_GT(records, 100);
  const Time start = cluster().world().Now();
  cluster().Start(Host::Node(1));
  cluster().SetDraining(Host::Node(0), true);
  ASSERT_TRUE(IsOk(cluster().Settle(3600s)));
  EXPECT_GT(cluster().world().Now() - start, records * 1s);  // A record is over 100 bytes.
  ExpectCount(800);
}

TEST_F(Failures, ANodeThatItsPrimaryCannotReachIsNotReadyThoughTheMapHasItInSync) {
  Start({.nodes = 2, .replicas = 2, .min_in_sync = 2});
  const Host node = follower();
  cluster().Cut(primary(), node);
  cluster().Kill(node);
  cluster().Start(node);
  cluster().RunFor(20s);
  ASSERT_EQ(placement().in_sync.size(), 2);
  EXPECT_THAT(ErrorOf(cluster().Readiness(node)), HasSubstr("waiting to be called by"));
  cluster().Mend(primary(), node);
  Settle();
}

TEST_F(Failures, ARestartedNodeIsReadyOnlyOnceAnotherMayStop) {
  Start({.replicas = 3, .min_in_sync = 2});
  cluster().Crash(Host::Node(0));
  cluster().RunFor(5s);
  cluster().Kill(Host::Node(1));
  cluster().Start(Host::Node(1));
  cluster().RunFor(120s);
  Increment();
  EXPECT_THAT(ErrorOf(cluster().Readiness(Host::Node(1))), HasSubstr("has 2 of the 3 replicas"));
  EXPECT_TRUE(IsOk(cluster().Readiness(Host::Node(2))));
  cluster().Start(Host::Node(0));
  Settle();
}

TEST_F(Failures, ANodeThatWasGivenUpIsNotReadyBeforeItHasItsReplicasBack) {
  Start({.replicas = 3, .min_in_sync = 2, .replace_after = 30s});
  const Host node = follower();
  cluster().Crash(node);
  cluster().RunFor(60s);
  ASSERT_EQ(placement().target.size(), 2);
  cluster().Start(node);
  ASSERT_TRUE(cluster().RunUntil([&] { return cluster().Readiness(node).ok(); }));
  EXPECT_EQ(placement().in_sync.size(), 3);
}

TEST_F(Failures, ADeadNodeIsReplacedOnlyAfterAWhile) {
  Start({.replace_after = 30s});
  const NodeId dead = placement().target.at(1);
  cluster().Crash(follower());
  cluster().RunFor(30s);
  EXPECT_THAT(placement().target, testing::Contains(dead));
  cluster().RunFor(5s);
  EXPECT_FALSE(placement().Involves(dead));
  EXPECT_EQ(placement().in_sync.size(), 2);
}

}  // namespace
}  // namespace livegrid::test
