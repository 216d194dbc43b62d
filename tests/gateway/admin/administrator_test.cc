// The operator's requests, on hand-made maps and nodes that say what they are told to.
#include "gateway/admin/administrator.h"

#include <map>
#include <optional>

#include "common/wire/direct/embedded_coordinator.h"
#include "gateway/admin/recovery.h"
#include "tests/support/simulator.h"
#include "tests/support/status_matchers.h"

namespace livegrid::test {
namespace {

using gateway::RebuildMap;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Action = AdminRequest::Action;
using NodeState = GridStatus::NodeState;
using State = GridStatus::PartitionState;

constexpr NodeId kA{11};
constexpr NodeId kB{22};
constexpr NodeId kC{33};
constexpr TableId kTable{5};

// Partition p ends at record 10 + p, and has p + 1 rows.
class FakeNode final : public NodeApi {
 public:
  explicit FakeNode(Executor& loop) : loop_(loop) {}

  void Heads(HeadsRequest request, Callback<absl::StatusOr<NodeHeads>> done) override {
    NodeHeads heads;
    for (const PartitionId id : request.partitions) {
      heads.partitions.push_back({{id, Sequence{10U + Raw(id)}}, {{kTable, Raw(id) + 1U}}});
    }
    Answer(std::move(heads), std::move(done));
  }
  void NewerMap(MapVersion /*than*/, Callback<absl::StatusOr<ClusterMapPtr>> done) override {
    done(ClusterMapPtr());
  }
  void Inventory(Callback<absl::StatusOr<std::vector<StoredReplica>>> done) override {
    if (on_inventory) std::exchange(on_inventory, nullptr)();
    Answer(replicas, std::move(done));
  }
  void Write(WriteRequest, Callback<absl::StatusOr<WriteOutcome>>) override { ADD_FAILURE(); }
  std::unique_ptr<ScanStream> Scan(ScanRequest) override { return nullptr; }
  void ReadLog(LogRequest, Callback<absl::StatusOr<std::vector<ChangeRecord>>>) override {}
  void ReportBacklog(double) override {}

  bool hung = false;
  absl::Status error;
  std::vector<StoredReplica> replicas;
  Task on_inventory;

 private:
  template <typename T>
  void Answer(T value, Callback<absl::StatusOr<T>> done) {
    if (hung) return;
    loop_.PostAt(loop_.Now() + std::chrono::milliseconds(1),
                 [answer = error.ok() ? absl::StatusOr<T>(std::move(value)) : error,
                  done = std::move(done)]() mutable { done(std::move(answer)); });
  }

  Executor& loop_;
};

Placement On(const NodeIds& nodes) { return {nodes.front(), Epoch{3}, nodes, nodes}; }

ClusterMap ThreeNodes() {
  ClusterMap map{.grid = GridId{1}, .version = MapVersion{40}, .history = HistoryId{7}};
  map.replicas = 2;
  map.nodes = {{kA, "a", "east", "h:1"}, {kB, "b", "west", "h:2"}, {kC, "c", "west", "h:3"}};
  map.partitions = {On({kA, kB}), On({kB, kC}), On({kC, kA})};
  map.planned_for = {kA, kB, kC};
  map.catalogue.tables.push_back(std::make_shared<Schema>(Schema{.id = kTable, .name = "t"}));
  map.catalogue.next_id = TableId{6};
  return map;
}

class AdministratorTest : public testing::Test, public NodeDirectory {
 protected:
  void Start(const NodeIds& alive = {kA, kB, kC}) {
    coordinator_.emplace(initial_, loop_, [](const Buffer&) { return absl::OkStatus(); });
    watch_ = coordinator_->Watch(loop_, [this](ClusterMapPtr map) { map_ = std::move(map); });
    for (const NodeId id : alive) Enlist(id);
    administrator_.emplace(gateway::Administrator::Context{
        loop_, *coordinator_, *this, [this]() -> const ClusterMap& { return *map_; },
        [this] { return matched_ ? &*matched_ : nullptr; }});
    simulator_.RunReady();
  }

  void Enlist(NodeId id) { leases_[id] = coordinator_->Enlist({id, initial_.FindNode(id)->name}); }
  void SetMap(const ClusterMapPtr&) override {}
  FakeNode& Find(NodeId id) override { return nodes_.try_emplace(id, loop_).first->second; }

  GridStatus Status() {
    simulator_.RunReady();
    std::optional<absl::StatusOr<GridStatus>> answer;
    administrator_->GetStatus([&](auto status) { answer = std::move(status); });
    simulator_.RunUntil([&] { return answer.has_value(); });
    return Unwrap(answer.value());
  }

  absl::StatusOr<AdminResponse> Do(Action action, std::string node = "", bool empty = false) {
    std::optional<absl::StatusOr<AdminResponse>> answer;
    administrator_->Administer({action, std::move(node), empty},
                               [&](auto response) { answer = std::move(response); });
    simulator_.RunUntil([&] { return answer.has_value(); });
    return answer.value();
  }

  // Partitions 0 and 1 have only the dead "a" in sync.
  void StartWithOrphans() {
    initial_.partitions[0].in_sync = {kA};
    initial_.partitions[1] = {kA, Epoch{3}, {kA}, {kA, kC}};
    Start({kB, kC});
  }

  Simulator simulator_;
  Executor& loop_ = simulator_.NewExecutor();
  ClusterMap initial_ = ThreeNodes();
  std::optional<Position> matched_ =
      Position{HistoryId{7}, {Sequence{10}, Sequence{4}, Sequence{99}}};
  std::optional<EmbeddedCoordinator> coordinator_;
  ClusterMapPtr map_;
  std::unique_ptr<Coordinator::Handle> watch_;
  std::map<NodeId, std::unique_ptr<Coordinator::Lease>> leases_;
  std::map<NodeId, FakeNode> nodes_;
  std::optional<gateway::Administrator> administrator_;
};

TEST_F(AdministratorTest, ReportsASettledGridAsReady) {
  Start();
  const auto loops =
      std::array{coordinator_->Enlist({.name = "g2"}), coordinator_->Enlist({.name = "g1"}),
                 coordinator_->Enlist({.name = "g2"})};
  const GridStatus status = Status();
  EXPECT_TRUE(status.ready);
  EXPECT_THAT(status.reasons, IsEmpty());
  EXPECT_THAT(status.gateways, ElementsAre("g1", "g2"));
  EXPECT_EQ(status.nodes.at(0),
            (GridStatus::Node{kA, "a", true, false, NodeState::kUp, "east", "h:1", 1, 2}));
  EXPECT_EQ(
      status.partitions.at(1),
      (GridStatus::Partition{
          PartitionId{1}, kB, Sequence{11}, 2, 7, State::kServing, Epoch{3}, {kB, kC}, {kB, kC}}));
  EXPECT_EQ(status.partitions.at(2).lag, 0);
  EXPECT_EQ(status.tables.at(0).rows, 1 + 2 + 3);
}

TEST_F(AdministratorTest, AnswersInASecondWithoutTheFiguresOfHungAndFailingNodes) {
  Start();
  Find(kA).hung = true;
  Find(kB).error = Unavailable("refused");
  const Time start = simulator_.Now();
  const GridStatus status = Status();
  EXPECT_EQ(simulator_.Now() - start, std::chrono::seconds(1));
  EXPECT_THAT(status.reasons,
              ElementsAre(R"(partition 0: node "a" or one of its followers: no answer within 1 s)",
                          R"(partition 1: node "b": refused)"));
  EXPECT_EQ(status.partitions[0].state, State::kUnavailable);
  EXPECT_FALSE(status.partitions[0].committed || status.partitions[0].rows ||
               status.partitions[0].lag || status.tables[0].rows);
  EXPECT_EQ(status.partitions[2].rows, 3);
}

TEST_F(AdministratorTest, IsNotReadyUntilItsFeedHasStarted) {
  matched_.reset();
  Start();
  EXPECT_THAT(Status().reasons, ElementsAre(HasSubstr("live feed")));
  EXPECT_EQ(Status().partitions[0].lag, std::nullopt);
}

TEST_F(AdministratorTest, IsNotReadyWhileAMoveIsDue) {
  initial_.nodes.push_back({NodeId{44}, "d", "", "h:4"});
  Start();
  EXPECT_TRUE(Status().ready);  // Nothing waits for the dead "d".
  Enlist(NodeId{44});
  EXPECT_THAT(Status().reasons, ElementsAre(HasSubstr("due to move")));
}

TEST_F(AdministratorTest, GivesEachPartitionAndNodeItsState) {
  initial_.nodes[1].draining = true;
  initial_.nodes.push_back({.id = NodeId{44}, .name = "d", .address = "h:4", .draining = true});
  initial_.partitions[0].target = {kA, kC};
  initial_.partitions[2].in_sync = {kC};
  Start({kA, kB, kC, NodeId{44}});
  leases_[kC]->Update({.node = kC, .name = "c", .phase = ClusterMember::Phase::kLeaving});
  const GridStatus status = Status();
  EXPECT_THAT(status.reasons,
              ElementsAre("partition 2: 1 of 2 replicas in sync", "partition 0: moving"));
  EXPECT_EQ(status.partitions[0].state, State::kMoving);
  EXPECT_EQ(status.partitions[2].state, State::kUnderReplicated);
  EXPECT_EQ(status.nodes[1].state, NodeState::kDraining);
  EXPECT_EQ(status.nodes[2].state, NodeState::kLeaving);
  EXPECT_EQ(status.nodes[3].state, NodeState::kDrained);
}

TEST_F(AdministratorTest, SaysHowManyNodesANewGridLacks) {
  initial_.nodes.resize(1);
  initial_.planned_for.clear();
  initial_.partitions.assign(3, {});
  Start({kA});
  EXPECT_THAT(Status().reasons, ElementsAre(HasSubstr("start 1 more node"),
                                            "partitions 0-2: not placed on any node yet"));
}

TEST_F(AdministratorTest, PointsToRecoverAndNotToForgetForTheLastInSyncReplica) {
  StartWithOrphans();
  Find(kA).error = Unavailable("refused");
  EXPECT_THAT(Status().reasons,
              ElementsAre(R"(node "a" is down)",
                          AllOf(HasSubstr("partitions 0-1"), HasSubstr("livegrid recover")),
                          "partition 2: 1 of 2 replicas in sync"));
  EXPECT_THAT(ErrorOf(Do(Action::kForget, "a")),
              AllOf(HasSubstr("partitions 0-1"), HasSubstr("livegrid recover")));
}

TEST_F(AdministratorTest, DrainsOnlyWhileEnoughNodesRemain) {
  Start();
  const AdminResponse response = Unwrap(Do(Action::kDrain, "a"));
  EXPECT_EQ(response, (AdminResponse{{R"(node "a" is draining)"}, kA, MapVersion{41}}));
  EXPECT_TRUE(map_->FindNode(kA)->draining);
  EXPECT_TRUE(IsOk(Do(Action::kDrain, "11")));
  EXPECT_THAT(ErrorOf(Do(Action::kDrain, "b")), HasSubstr("would have 1 node"));
  EXPECT_TRUE(IsOk(Do(Action::kUndrain, "a")));
  EXPECT_TRUE(IsOk(Do(Action::kUndrain, "a")));
  EXPECT_EQ(map_->nodes, initial_.nodes);
}

TEST_F(AdministratorTest, OfTwoDrainsAtOnceTheLoserIsJudgedOnTheWinnersMap) {
  Start();
  std::vector<absl::StatusCode> codes;
  for (const char* name : {"a", "b"}) {
    administrator_->Administer({Action::kDrain, name}, [&](const auto& answer) {
      codes.push_back(answer.status().code());
    });
  }
  simulator_.RunReady();
  EXPECT_THAT(codes, ElementsAre(absl::StatusCode::kOk, absl::StatusCode::kFailedPrecondition));
}

TEST_F(AdministratorTest, DoesNotKeepTryingACoordinatorThatHasGoneBack) {
  Start();
  auto known = std::make_shared<ClusterMap>(*map_);
  known->version = MapVersion{50};
  map_ = known;
  EXPECT_THAT(ErrorOf(Do(Action::kDrain, "a")), HasSubstr("livegrid recover --etcd"));
}

TEST_F(AdministratorTest, ASharedNameMeansTheLiveNodeToDrainAndTheDeadOneToForget) {
  initial_.nodes.insert(initial_.nodes.begin(), {NodeId{1}, "a", "", "h:1"});
  initial_.nodes.push_back({NodeId{2}, "a", "", "h:1"});
  Start();
  EXPECT_EQ(Unwrap(Do(Action::kDrain, "a")).node, kA);
  EXPECT_EQ(Unwrap(Do(Action::kUndrain, "a")).node, kA);
  EXPECT_THAT(ErrorOf(Do(Action::kForget, "a")), HasSubstr("their ids: 1, 2"));
  EXPECT_EQ(Unwrap(Do(Action::kForget, "2")).node, NodeId{2});
  EXPECT_EQ(Unwrap(Do(Action::kForget, "a")).node, NodeId{1});
  EXPECT_THAT(ErrorOf(Do(Action::kForget, "a")), HasSubstr("it is running"));
  EXPECT_EQ(ErrorOf(Do(Action::kDrain, "z")), R"(the grid has no node "z"; it has "a", "b", "c")");
  EXPECT_EQ(map_->nodes, ThreeNodes().nodes);
}

TEST_F(AdministratorTest, ForgetWaitsForTheLeaseOfANodeThatHasJustDied) {
  Start();
  loop_.PostAt(loop_.Now() + std::chrono::milliseconds(2500), [this] { leases_.erase(kA); });
  EXPECT_EQ(Unwrap(Do(Action::kForget, "a")).node, kA);
}

TEST_F(AdministratorTest, AsksForNoNewNodesWhenOnlyTheOldOnesHaveTheRows) {
  Start({});
  EXPECT_THAT(Status().reasons, testing::Each(testing::Not(HasSubstr("more node"))));
}

TEST_F(AdministratorTest, ForgetsOnlyTheEntry) {
  Start({kB, kC});
  EXPECT_THAT(Status().reasons.at(0), HasSubstr(R"("livegrid forget a")"));
  EXPECT_THAT(Unwrap(Do(Action::kForget, "a")).lines,
              ElementsAre(HasSubstr("is forgotten"), HasSubstr("partitions 0, 2")));
  EXPECT_EQ(map_->FindNode(kA), nullptr);
  EXPECT_EQ(map_->partitions, initial_.partitions);
}

TEST_F(AdministratorTest, OneProcessRefusesEveryRequest) {
  for (NodeEntry& node : initial_.nodes) node.address.clear();
  Start();
  for (const Action action :
       {Action::kDrain, Action::kUndrain, Action::kForget, Action::kRecover}) {
    EXPECT_THAT(ErrorOf(Do(action, "a")), HasSubstr("livegrid serve"));
  }
}

TEST_F(AdministratorTest, RecoversNothingWhileEveryPlacedPartitionHasALiveMember) {
  initial_.partitions[1] = {};
  Start({kB, kC});
  EXPECT_THAT(Unwrap(Do(Action::kRecover)).lines, ElementsAre(HasSubstr("nothing to recover")));
  EXPECT_EQ(map_->version, initial_.version);
}

TEST_F(AdministratorTest, PromotesTheHighestEpochAndThenTheLongestLogInOneSwap) {
  StartWithOrphans();
  Find(kB).replicas = {{PartitionId{0}, Epoch{1}, Sequence{90}},
                       {PartitionId{1}, Epoch{2}, Sequence{8}}};
  Find(kC).replicas = {{PartitionId{0}, Epoch{2}, Sequence{5}},
                       {PartitionId{1}, Epoch{2}, Sequence{7}}};
  EXPECT_THAT(Unwrap(Do(Action::kRecover)).lines,
              ElementsAre(HasSubstr(R"(node "c", which ends at record 5 of epoch 2)"),
                          HasSubstr(R"(node "b", which ends at record 8 of epoch 2)"),
                          AllOf(HasSubstr("are lost"), HasSubstr("reset"))));
  EXPECT_THAT(map_->partitions, ElementsAre(Placement{kC, Epoch{4}, {kC}, {kA, kB}},
                                            Placement{kB, Epoch{4}, {kB}, {kA, kC}},
                                            Placement{kC, Epoch{4}, {kC, kA}, {kC, kA}}));
  EXPECT_THAT(map_->planned_for, IsEmpty());
  EXPECT_NE(map_->history, initial_.history);
  EXPECT_EQ(map_->history_version, MapVersion{41});
  EXPECT_TRUE(IsOk(Do(Action::kRecover)));
  EXPECT_EQ(map_->version, MapVersion{41});
}

TEST_F(AdministratorTest, APartitionThatNoOneHasStartsEmptyOnlyIfThatIsAccepted) {
  StartWithOrphans();
  Find(kC).replicas = {{PartitionId{0}, Epoch{2}, Sequence{5}}};
  EXPECT_THAT(ErrorOf(Do(Action::kRecover)),
              AllOf(HasSubstr("partition 1;"), HasSubstr("--accept-empty")));
  EXPECT_EQ(map_->version, initial_.version);
  EXPECT_THAT(Unwrap(Do(Action::kRecover, "", true)).lines.at(1),
              HasSubstr(R"(starts empty on node "b")"));
}

TEST_F(AdministratorTest, DoesNotRecoverWithoutEveryLiveNodesAnswer) {
  StartWithOrphans();
  Find(kB).hung = true;
  EXPECT_THAT(ErrorOf(Do(Action::kRecover, "", true)), HasSubstr(R"(node "b" may have)"));
  leases_.clear();
  simulator_.RunReady();
  EXPECT_THAT(ErrorOf(Do(Action::kRecover, "", true)), HasSubstr("no node is running"));
  EXPECT_EQ(map_->version, initial_.version);
}

TEST_F(AdministratorTest, GivesUpNothingIfTheMemberReturnsWhileNodesAreAsked) {
  StartWithOrphans();
  Find(kB).on_inventory = [this] { Enlist(kA); };
  EXPECT_THAT(Unwrap(Do(Action::kRecover, "", true)).lines,
              ElementsAre(HasSubstr("nothing to recover")));
}

TEST(RebuildMapTest, LeapsPastWhateverOthersMayHaveSeen) {
  const ClusterMap saved = ThreeNodes();
  const ClusterMap map = Unwrap(RebuildMap(saved, {}, HistoryId{8}));
  EXPECT_EQ(map.version, MapVersion{1'000'040});
  EXPECT_EQ(map.history_version, map.version);
  EXPECT_EQ(map.rebuilt_from, MapVersion{40});
  EXPECT_EQ(map.history, HistoryId{8});
  EXPECT_EQ(map.partitions[0], (Placement{kA, Epoch{3 + 1024 + 1}, {kA, kB}, {kA, kB}}));
  EXPECT_EQ(map.catalogue.next_id, TableId{6 + 4096});
  EXPECT_TRUE(IsOk(map.CheckFollows(saved)));
}

TEST(RebuildMapTest, ALaterCopyReplacesAnEarlierRebuildAndNotTheOtherWayRound) {
  const ClusterMap earlier = ThreeNodes();
  ClusterMap later = earlier;
  later.version = MapVersion{42};
  const ClusterMap first = Unwrap(RebuildMap(earlier, {}, HistoryId{8}));
  const ClusterMap second = Unwrap(RebuildMap(later, first, HistoryId{9}));
  EXPECT_EQ(second.version, MapVersion{2'000'040});
  EXPECT_GT(Raw(second.partitions[0].epoch), Raw(first.partitions[0].epoch) + 1024);
  EXPECT_TRUE(IsOk(second.CheckFollows(earlier)));
  EXPECT_TRUE(IsOk(second.CheckFollows(later)));
  EXPECT_THAT(ErrorOf(RebuildMap(earlier, second, HistoryId{10})), HasSubstr("needs no rebuild"));
}

TEST(RebuildMapTest, RefusesAnotherGridACurrentEtcdAndARunningNode) {
  const ClusterMap saved = ThreeNodes();
  ClusterMap found = saved;
  EXPECT_THAT(ErrorOf(RebuildMap(saved, found, HistoryId{8})), HasSubstr("needs no rebuild"));
  found.version = MapVersion{39};
  found.members = {{.name = "gateway"}};
  EXPECT_TRUE(IsOk(RebuildMap(saved, found, HistoryId{8})));
  found.members.push_back({kB, "b"});
  EXPECT_THAT(ErrorOf(RebuildMap(saved, found, HistoryId{8})), HasSubstr(R"("b" is running)"));
  found.grid = GridId{2};
  EXPECT_THAT(ErrorOf(RebuildMap(saved, found, HistoryId{8})), HasSubstr("another grid"));
}

}  // namespace
}  // namespace livegrid::test
