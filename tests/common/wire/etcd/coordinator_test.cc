#include <algorithm>
#include <csignal>
#include <filesystem>
#include <iterator>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "common/base/limits.h"
#include "common/wire/direct/embedded_coordinator.h"
#include "common/wire/etcd/etcd_coordinator.h"
#include "common/wire/etcd/mirror.h"
#include "common/wire/grpc_link.h"
#include "tests/common/wire/etcd/etcd_cluster.h"
#include "tests/common/wire/etcd/later_etcd.h"
#include "tests/common/wire/run_until.h"
#include "tests/support/status_matchers.h"

namespace livegrid::test {
namespace {

using std::string_literals::operator""s;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Names = std::vector<std::string>;

// A column takes about 260 bytes.
void AddTable(ClusterMap& map, std::string name, size_t columns = 0) {
  Schema table{.id = map.catalogue.next_id, .name = std::move(name), .key = {1}};
  table.partition_by = table.key;
  table.columns.push_back({"k", kInt64Type, true});
  for (size_t i = 0; i < columns; ++i) {
    table.columns.push_back({fmt::format("c{:0250}", i), kInt64Type});
  }
  map.catalogue.tables.push_back(std::make_shared<const Schema>(std::move(table)));
  map.catalogue.next_id = Next(map.catalogue.next_id);
}

ClusterMap NewGrid(size_t tables = 0, uint64_t seed = 1) {
  ClusterMap map = ClusterMap::Create(4, seed);
  map.catalogue.next_id = TableId{1};
  for (size_t i = 0; i < tables; ++i) AddTable(map, fmt::format("t{}_{}", seed, i));
  return map;
}

Names MembersOf(const ClusterMap& map) {
  Names names;
  for (const ClusterMember& member : map.members) names.push_back(member.name);
  return names;
}

// A coordinator with one watcher, as a role has. Callbacks run while the test waits.
struct Process {
  explicit Process(GrpcLoop& test_loop) : loop(test_loop) {}

  void Use(std::shared_ptr<Coordinator> next) {
    coordinator = std::move(next);
    watch = coordinator->Watch(loop, [this](ClusterMapPtr map) { seen.push_back(std::move(map)); });
  }

  ClusterMap Await(absl::FunctionRef<bool(const ClusterMap&)> holds) {
    RunUntil(loop, [&] { return !seen.empty() && holds(*seen.back()); });
    return *seen.back();
  }
  ClusterMap AwaitVersion(uint64_t version) {
    return Await([&](const ClusterMap& map) { return Raw(map.version) == version; });
  }
  ClusterMap AwaitMembers(const Names& names) {
    return Await([&](const ClusterMap& map) { return MembersOf(map) == names; });
  }
  void AwaitHealth(const testing::Matcher<std::string>& matcher) {
    RunUntil(loop, [&] { return !health.empty() && matcher.Matches(ErrorOf(health.back())); });
  }
  void AwaitHealthy() { AwaitHealth("(no error)"); }

  absl::Status Answer(absl::FunctionRef<void(Callback<absl::Status>)> call) {
    std::optional<absl::Status> answer;
    call([&](absl::Status status) { answer = std::move(status); });
    RunUntil(loop, [&] { return answer.has_value(); });
    return *answer;
  }
  absl::Status Swap(const ClusterMap& next) {
    return Answer([&](auto done) { coordinator->CompareAndSwap(next, loop, std::move(done)); });
  }
  absl::Status Replace(uint64_t current, const ClusterMap& map) {
    return Answer([&](auto done) {
      dynamic_cast<EtcdCoordinator&>(*coordinator)
          .Replace(MapVersion{current}, map, loop, std::move(done));
    });
  }
  // As a role does while etcd elects a leader. An earlier attempt may be the one that succeeds.
  void SwapPatiently(const ClusterMap& next) {
    for (int attempt = 0; attempt < 1000 && absl::IsUnavailable(Swap(next)); ++attempt) {
    }
    AwaitVersion(Raw(next.version) + 1);
  }

  GrpcLoop& loop;
  std::vector<ClusterMapPtr> seen;
  std::vector<absl::Status> health;
  Lifetime lifetime;
  std::shared_ptr<Coordinator> coordinator;
  std::unique_ptr<Coordinator::Handle> watch;
};

class EtcdTest : public testing::Test {
 protected:
  explicit EtcdTest(size_t members = 1) : etcd(members) {}

  Process& Connect(std::vector<Address> endpoints, std::string prefix = "/livegrid") {
    Process& process = *processes.emplace_back(std::make_unique<Process>(loop));
    const auto note = process.lifetime.Guard(
        [&process](const absl::Status& status) { process.health.push_back(status); });
    process.Use(EtcdCoordinator::Connect(
        {std::move(endpoints), std::move(prefix), [this, note](const absl::Status& status) {
           loop.Post([note = note, status]() mutable { note(status); });
         }}));
    return process;
  }
  Process& Connect() { return Connect(etcd.endpoints()); }

  // Starts etcd, and gives a process that has made version 1 of a grid.
  Process& StartGrid(size_t tables = 0, const Names& flags = {}) {
    etcd.Start(flags);
    Process& process = Connect();
    process.SwapPatiently(NewGrid(tables));
    return process;
  }

  // In the order of their names. A member's has its lease in it.
  Names Keys(const std::string& prefix, size_t member = 0) {
    std::istringstream lines(etcd.Control({"get", "--prefix", "--keys-only", prefix}, member));
    return {std::istream_iterator<std::string>(lines), {}};
  }
  // "VALUE" of the line `"NAME" : VALUE` that etcdctl prints for a key.
  std::string Field(const std::string& key, const std::string& name) {
    const std::string fields = etcd.Control({"get", key, "--write-out=fields"});
    const size_t start = fields.find("\"" + name + "\" : ") + name.size() + 5;
    return fields.substr(start, fields.find('\n', start) - start);
  }
  std::string Value(const std::string& key) {
    return etcd.Control({"get", key, "--print-value-only"});
  }
  void Put(const std::string& key, const std::string& value) {
    etcd.Control({"put", key}, 0, value);
  }

  // Returns when a lease that nobody had renewed would be over.
  void OutlastALease(size_t member = 0) {
    const std::string lease = etcd.Control({"lease", "grant", "4"}, member).substr(6, 16);
    etcd.Control({"put", "/hourglass", "sand", "--lease=" + lease}, member);
    while (!Keys("/hourglass", member).empty()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
  }

  EtcdCluster etcd;
  GrpcLoop loop;
  std::vector<std::unique_ptr<Process>> processes;
};

enum class Kind { kEmbedded, kEtcd };

class CoordinatorContract : public EtcdTest, public testing::WithParamInterface<Kind> {
 protected:
  void SetUp() override {
    if (GetParam() == Kind::kEtcd) etcd.Start();
  }

  Process& Join() {
    if (GetParam() == Kind::kEtcd) return Connect();
    Process& process = *processes.emplace_back(std::make_unique<Process>(loop));
    process.Use(embedded);
    return process;
  }

  std::shared_ptr<Coordinator> embedded = std::make_shared<EmbeddedCoordinator>(
      ClusterMap(), loop, [](const Buffer&) { return absl::OkStatus(); });
};

INSTANTIATE_TEST_SUITE_P(Both, CoordinatorContract, testing::Values(Kind::kEmbedded, Kind::kEtcd),
                         [](const auto& kind) { return kind.index == 0 ? "Embedded" : "Etcd"; });

TEST_P(CoordinatorContract, VersionZeroCreatesTheGridAndALaterProcessSeesItFirst) {
  Process& first = Join();
  EXPECT_FALSE(first.AwaitVersion(0).exists());
  ClusterMap grid = NewGrid(3);
  grid.members = {{NodeId{9}, "ignored"}};
  ASSERT_TRUE(IsOk(first.Swap(grid)));
  grid.Advance();
  EXPECT_EQ(first.seen.back()->Encode().view(), grid.Encode().view());

  Process& later = Join();
  EXPECT_THAT(later.AwaitVersion(1).members, IsEmpty());
  EXPECT_EQ(later.seen.front()->Encode().view(), grid.Encode().view());
}

TEST_P(CoordinatorContract, OfRacingSwapsOneWinsAndEachIsAnsweredAfterItsWatcherHasSeenThat) {
  const std::vector<Process*> racers = {&Join(), &Join(), &Join()};
  ASSERT_TRUE(IsOk(racers[0]->Swap(NewGrid())));
  for (uint64_t version = 1; version <= 20; ++version) {
    // The others may not have seen this version yet.
    const ClusterMap base = racers[0]->AwaitVersion(version);
    Names winners;
    size_t answers = 0;
    for (size_t i = 0; i < racers.size(); ++i) {
      ClusterMap next = base;
      const std::string name = fmt::format("t{}_{}", version, i);
      AddTable(next, name);
      racers[i]->coordinator->CompareAndSwap(next, loop, [&, i, name](const absl::Status& status) {
        EXPECT_TRUE(status.ok() || absl::IsAborted(status)) << status;
        EXPECT_EQ(Raw(racers[i]->seen.back()->version), version + 1);
        if (status.ok()) winners.push_back(name);
        ++answers;
      });
    }
    RunUntil(loop, [&] { return answers == racers.size(); });
    for (const Process* racer : racers) {
      EXPECT_THAT(winners, ElementsAre(racer->seen.back()->catalogue.tables.back()->name));
      EXPECT_TRUE(std::ranges::is_sorted(racer->seen, {}, &ClusterMap::version));
    }
  }
}

TEST_P(CoordinatorContract, AMapLearnedFromAPeerCanBeSwappedAtOnce) {
  const std::vector<Process*> peers = {&Join(), &Join()};
  ClusterMap map = NewGrid();
  for (size_t turn = 0; turn < 40; ++turn) {
    ASSERT_TRUE(IsOk(peers[turn % 2]->Swap(map)));
    map = *peers[turn % 2]->seen.back();
  }
  EXPECT_TRUE(IsOk(Join().Swap(map)));
}

TEST_P(CoordinatorContract, AVersionThatNeverWasIsAConflict) {
  Process& process = Join();
  ClusterMap map = NewGrid();
  ASSERT_TRUE(IsOk(process.Swap(map)));
  map.version = MapVersion{7};
  EXPECT_EQ(process.Swap(map), Aborted("the cluster map is at version 1, not 7"));
}

TEST_P(CoordinatorContract, MembersStandInTheOrderOfArrivalAndAnUpdateKeepsThePlace) {
  Process& one = Join();
  Process& other = Join();
  auto west = one.coordinator->Enlist({NodeId{3}, "west"});
  other.AwaitMembers({"west"});
  const auto gateway = other.coordinator->Enlist({kNoNode, "gateway"});
  one.AwaitMembers({"west", "gateway"});
  const auto east = one.coordinator->Enlist({NodeId{1}, "east"});
  const ClusterMember updated{NodeId{3}, "west2", ClusterMember::Phase::kLeaving, MapVersion{5}};
  west->Update(updated);
  const ClusterMap map = other.AwaitMembers({"west2", "gateway", "east"});
  EXPECT_EQ(map.members[0], updated);
  EXPECT_EQ(map.version, MapVersion{0});
  west.reset();
  other.AwaitMembers({"gateway", "east"});
}

TEST_P(CoordinatorContract, ADestroyedHandleHearsNoMore) {
  Process& process = Join();
  process.AwaitVersion(0);
  process.watch.reset();
  ASSERT_TRUE(IsOk(process.Swap(NewGrid())));
  EXPECT_FALSE(process.seen.back()->exists());
}

TEST_F(EtcdTest, KeysHaveTheDocumentedNamesAndBytes) {
  Process& process = StartGrid(1);
  const auto lease =
      process.coordinator->Enlist({NodeId{5}, "n", ClusterMember::Phase::kLeaving, MapVersion{7}});
  ClusterMap map = process.AwaitMembers({"n"});
  const Names keys = Keys("/");
  ASSERT_THAT(
      keys, ElementsAre("/livegrid/map", testing::MatchesRegex("/livegrid/members/[0-9a-f]{16}/1"),
                        "/livegrid/table-count", "/livegrid/tables/0000000001"));
  EXPECT_EQ(Value(keys[1]), "\1\0\5\0\0\0\1\0\0\0n\1\7\0\0\0\0\0\0\0"s);
  EXPECT_EQ(Value(keys[2]), "\1\0\1\0\0\0"s);
  EXPECT_THAT(Value(keys[3]), testing::StartsWith("\1\0\1\0\0\0\4\0\0\0t1_0"s));
  map.catalogue.tables.clear();
  EXPECT_EQ(Value(keys[0]), map.Encode().view());
}

TEST_F(EtcdTest, ASwapWritesOnlyTheTablesThatChanged) {
  Process& process = StartGrid(3);
  ClusterMap map = process.AwaitVersion(1);
  Schema altered = *map.catalogue.tables[2];
  altered.columns.push_back({"more", kInt64Type});
  map.catalogue.tables = {std::make_shared<const Schema>(*map.catalogue.tables[1]),
                          std::make_shared<const Schema>(altered)};
  ASSERT_TRUE(IsOk(process.Swap(map)));
  EXPECT_THAT(Keys("/livegrid/tables/"),
              ElementsAre("/livegrid/tables/0000000002", "/livegrid/tables/0000000003"));
  EXPECT_EQ(Field("/livegrid/tables/0000000002", "Version"), "1");
  EXPECT_EQ(Field("/livegrid/tables/0000000003", "ModRevision"),
            Field("/livegrid/map", "ModRevision"));
  EXPECT_EQ(*Connect().AwaitVersion(2).catalogue.tables[1], altered);
}

TEST_F(EtcdTest, GridsUnderDifferentPrefixesDoNotSeeEachOther) {
  Process& outer = StartGrid(1);
  for (const char* prefix : {"/livegrid2", "/livegrid/inner/"}) {
    Process& other = Connect(etcd.endpoints(), prefix);
    EXPECT_TRUE(IsOk(other.Swap(NewGrid(2, 2))));
  }
  ASSERT_TRUE(IsOk(outer.Swap(outer.AwaitVersion(1))));
  EXPECT_EQ(outer.seen.back()->catalogue.tables.size(), 1);
}

TEST_F(EtcdTest, AReplacementMayBeLargerThanATransactionAndIsSeenWhole) {
  Process& process = StartGrid(100);
  Process& watcher = Connect();
  watcher.AwaitVersion(1);
  ClusterMap map = NewGrid(600, 2);
  for (int i = 0; i < 8; ++i) AddTable(map, fmt::format("wide{}", i), 999);
  std::erase_if(map.catalogue.tables,
                [](const SchemaPtr& table) { return Raw(table->id) % 3 == 0; });
  map.version = MapVersion{40};
  EXPECT_TRUE(absl::IsAborted(process.Replace(0, map)));
  ASSERT_TRUE(IsOk(process.Replace(1, map)));
  EXPECT_TRUE(watcher.AwaitVersion(40).Encode().view() == map.Encode().view());
  EXPECT_TRUE(Connect().AwaitVersion(40).Encode().view() == map.Encode().view());
  for (const ClusterMapPtr& seen : watcher.seen) {
    EXPECT_EQ(seen->catalogue.tables.size(), Raw(seen->version) == 1 ? 100 : 406);
  }
}

TEST_F(EtcdTest, TheLargestMapAndTheWidestTableFitOneSwap) {
  ClusterMap map = NewGrid();
  const std::string longest(limits::kNameBytes, 'n');
  for (uint32_t id = 1; id <= limits::kNodes; ++id) {
    map.nodes.push_back({NodeId{id}, longest, longest, longest + ":65535", longest + ":65535"});
    map.planned_for.push_back(NodeId{id});
  }
  map.replicas = limits::kReplicas;
  const NodeIds holders(map.planned_for.begin(), map.planned_for.begin() + map.replicas);
  map.partitions.assign(limits::kPartitions, {holders.front(), Epoch{1}, holders, holders});
  map.stamps.resize(limits::kMapStamps);
  map.receipts.resize(limits::kCatalogueReceipts);
  AddTable(map, longest, limits::kColumns - 1);
  etcd.Start();
  Connect().SwapPatiently(map);
  EXPECT_EQ(Connect().AwaitVersion(1).nodes, map.nodes);
}

TEST_F(EtcdTest, OneSwapEndsTheRestoreOfAFullCatalogueOverAnother) {
  ClusterMap map = NewGrid(2 * limits::kTables);
  std::vector<SchemaPtr>& tables = map.catalogue.tables;
  const std::vector<SchemaPtr> restored(tables.begin() + limits::kTables, tables.end());
  tables.resize(limits::kTables);
  map.catalogue.restore = {HistoryId{7}, restored.front()->id, map.catalogue.next_id, restored};
  map.version = MapVersion{1};
  etcd.Start();
  Process& process = Connect();
  for (int attempt = 0; attempt < 100 && absl::IsUnavailable(process.Replace(0, map)); ++attempt) {
  }
  EXPECT_EQ(process.AwaitVersion(1).catalogue.restore.tables.size(), limits::kTables);

  tables = std::exchange(map.catalogue.restore, {}).tables;
  process.SwapPatiently(map);
  map.Advance();
  EXPECT_TRUE(Connect().AwaitVersion(2).Encode().view() == map.Encode().view());
}

TEST_F(EtcdTest, TablesLeftWithoutAMapAreNoPartOfANewGrid) {
  etcd.Start();
  Process& process = Connect();
  ClusterMap map = NewGrid(300);
  map.version = MapVersion{9};
  ASSERT_TRUE(IsOk(process.Replace(0, map)));
  etcd.Control({"del", "/livegrid/map"});
  EXPECT_THAT(process.AwaitVersion(0).catalogue.tables, IsEmpty());
  ASSERT_TRUE(IsOk(process.Swap(NewGrid(1, 2))));
  EXPECT_THAT(Keys("/livegrid/tables/"), ElementsAre("/livegrid/tables/0000000001"));
}

TEST_F(EtcdTest, ASwapThatEtcdCannotTakeIsRefusedForGood) {
  Process& process = StartGrid();
  for (const auto& [tables, columns] : {std::pair(200, 0), {7, 999}, {12, 999}}) {
    ClusterMap map = process.AwaitVersion(1);
    for (int i = 0; i < tables; ++i) AddTable(map, fmt::format("t{}", i), columns);
    const absl::Status status = process.Swap(map);
    EXPECT_TRUE(absl::IsResourceExhausted(status)) << status;
    EXPECT_THAT(ErrorOf(status), HasSubstr("over etcd's limit for one transaction"));
  }
  ClusterMap unreadable = process.AwaitVersion(1);
  unreadable.partitions.clear();
  EXPECT_THAT(ErrorOf(process.Swap(unreadable)), HasSubstr("the map was not stored"));
  EXPECT_TRUE(IsOk(process.Swap(process.AwaitVersion(1))));
}

TEST_F(EtcdTest, AFullEtcdSaysSoToSwapsAndToMembers) {
  Process& process = StartGrid(0, {"--quota-backend-bytes=200000"});
  ClusterMap map = process.AwaitVersion(1);
  AddTable(map, "wide", 999);
  const absl::Status status = process.Swap(map);
  EXPECT_TRUE(absl::IsResourceExhausted(status)) << status;
  EXPECT_THAT(ErrorOf(status), HasSubstr("space limit"));
  const auto lease = process.coordinator->Enlist({NodeId{1}, "north"});
  process.AwaitHealth(HasSubstr("space limit"));
  etcd.Control({"alarm", "disarm"});
  process.AwaitMembers({"north"});
  process.AwaitHealthy();
}

TEST_F(EtcdTest, ItWaitsForAnEtcdThatIsNotUpYetAndSaysSoOnce) {
  Process& process = Connect();
  const auto lease = process.coordinator->Enlist({NodeId{1}, "north"});
  EXPECT_TRUE(absl::IsUnavailable(process.Swap(NewGrid())));
  ASSERT_EQ(process.health.size(), 1);
  EXPECT_EQ(ErrorOf(process.health[0]),
            "cannot use etcd at " + etcd.endpoints()[0].ToString() + ": Connection refused");
  EXPECT_THAT(process.seen, IsEmpty());
  etcd.Start();
  EXPECT_FALSE(process.AwaitMembers({"north"}).exists());
  process.AwaitHealthy();
}

TEST_F(EtcdTest, AnAddressThatIsNotEtcdIsNamedOrPassedOver) {
  const auto node = Unwrap(GrpcLinkServer::Listen({"127.0.0.1", 0}));
  const Address wrong{"127.0.0.1", node->port()};
  Connect({wrong}).AwaitHealth(HasSubstr(wrong.ToString() + ": it is not etcd"));
  StartGrid();
  Connect({wrong, etcd.endpoints()[0]}).AwaitVersion(1);
}

TEST_F(EtcdTest, DiallingEtcdAsANodeSaysSo) {
  etcd.Start();
  absl::Status end;
  const auto connection = MakeGrpcDialer(loop)->Dial(etcd.endpoints()[0].ToString());
  connection->Start([&](const absl::StatusOr<Buffer>& message) { end = message.status(); });
  RunUntil(loop, [&] { return !end.ok(); });
  EXPECT_THAT(ErrorOf(end), HasSubstr("it is not an lvc-node"));
}

TEST_F(EtcdTest, ARestartCostsNoLeaseAndNoChange) {
  Process& process = StartGrid();
  const auto lease = process.coordinator->Enlist({NodeId{1}, "north"});
  process.AwaitMembers({"north"});
  const Names keys = Keys("/livegrid/members/");
  process.seen.clear();
  etcd.Kill(0);
  process.AwaitHealth(HasSubstr("Connection refused"));
  etcd.Start();
  Process& other = Connect();
  other.SwapPatiently(other.AwaitVersion(1));
  OutlastALease();
  process.AwaitVersion(2);
  EXPECT_EQ(Keys("/livegrid/members/"), keys);
  for (const ClusterMapPtr& map : process.seen) EXPECT_THAT(MembersOf(*map), ElementsAre("north"));
}

class LateWatchTest : public EtcdTest {
 protected:
  // The first two versions that a mirror announces if, between its read and its watch, `change`
  // runs and etcd is compacted.
  std::vector<uint64_t> VersionsSeenAround(absl::FunctionRef<void()> change) {
    GrpcLoop own_loop;  // While it stands still, the watch is not sent.
    std::vector<uint64_t> versions;
    etcd::Client client(own_loop, etcd.endpoints(), nullptr, [](const absl::Status&) {}, [] {});
    etcd::Mirror mirror(
        client, "/livegrid",
        {[&](const ClusterMapPtr& map) {
           versions.push_back(Raw(map->version));
           if (versions.size() > 1) return;
           change();
           etcd.Control({"compact", "--physical", Field("/livegrid/map", "Revision")});
         },
         [](const absl::Status& health) { EXPECT_TRUE(IsOk(health)); }, [](bool /*reread*/) {}});
    mirror.Start();
    RunUntil(own_loop, [&] { return versions.size() == 2; });
    return versions;
  }
};

TEST_F(LateWatchTest, CompactedChangesLeadToAnotherRead) {
  Process& writer = StartGrid();
  const auto swap_twice = [&] {
    for (const uint64_t version : {1, 2}) writer.SwapPatiently(writer.AwaitVersion(version));
  };
  EXPECT_THAT(VersionsSeenAround(swap_twice), ElementsAre(1, 3));
}

TEST_F(LateWatchTest, ADeletionAtTheCompactedRevisionIsNotMissed) {
  StartGrid();
  EXPECT_THAT(VersionsSeenAround([&] { etcd.Control({"del", "/livegrid/map"}); }),
              ElementsAre(1, 0));
}

TEST_F(EtcdTest, AnIdleEtcdOfALaterReleaseShowsThatItIsAlive) {
  bool shown = false;
  const auto later = LaterEtcd::StartVoter([&] { loop.Post([&] { shown = true; }); });
  Connect({later->endpoint()});
  RunUntil(loop, [&] { return shown; });
  EXPECT_FALSE(processes.back()->AwaitVersion(0).exists());
}

TEST_F(EtcdTest, ALearnerIsNamedOrPassedOver) {
  const auto learner = LaterEtcd::StartLearner();
  Connect({learner->endpoint()})
      .AwaitHealth(HasSubstr(learner->endpoint().ToString() + ": rpc not supported for learner"));
  StartGrid();
  Connect({learner->endpoint(), etcd.endpoints()[0]}).AwaitVersion(1);
}

TEST_F(EtcdTest, AnEtcdThatWantsAUserSaysHowToBeOne) {
  etcd.Start({"--bcrypt-cost=4"});
  etcd.Control({"user", "add", "root:secret"});
  etcd.Control({"auth", "enable"});
  Connect().AwaitHealth(HasSubstr("the common name in --etcd-cert"));
}

TEST_F(EtcdTest, AMemberComesBackAsTheNewestAfterLosingItsLeaseOrItsKey) {
  Process& one = StartGrid();
  Process& other = Connect();
  const auto north = one.coordinator->Enlist({NodeId{1}, "north"});
  other.AwaitMembers({"north"});
  const std::string north_key = Keys("/livegrid/members/")[0];
  const auto south = other.coordinator->Enlist({NodeId{2}, "south"});
  other.AwaitMembers({"north", "south"});
  Names keys = Keys("/livegrid/members/");
  std::erase(keys, north_key);

  etcd.Control({"lease", "revoke", north_key.substr("/livegrid/members/"s.size(), 16)});
  other.AwaitMembers({"south", "north"});
  etcd.Control({"del", keys[0]});
  other.AwaitMembers({"north", "south"});
}

TEST_F(EtcdTest, DestroyingItRevokesTheLeaseAndItsHandlesOutliveIt) {
  Process& process = StartGrid();
  const auto lease = process.coordinator->Enlist({NodeId{1}, "north"});
  process.AwaitMembers({"north"});
  process.coordinator.reset();
  EXPECT_EQ(etcd.Control({"lease", "list"}), "found 0 leases");
  lease->Update({NodeId{1}, "nobody hears this"});
}

TEST_F(EtcdTest, AHungEtcdLeavesASwapUnansweredAndDoesNotKeepAProcessFromEnding) {
  Process& process = StartGrid();
  Process& leaver = Connect();
  const auto lease = leaver.coordinator->Enlist({NodeId{1}, "north"});
  const ClusterMap map = process.AwaitMembers({"north"});
  etcd.Signal(0, SIGSTOP);
  EXPECT_TRUE(absl::IsUnavailable(process.Swap(map)));
  process.AwaitHealth(HasSubstr("it does not answer"));
  leaver.coordinator.reset();
  etcd.Signal(0, SIGCONT);
  process.SwapPatiently(map);
  process.AwaitMembers({});  // Its lease has run out, or the revocation has arrived.
}

TEST_F(EtcdTest, ItDeliversWhatARestoredAnEmptyAndAnotherEtcdHave) {
  Process& process = StartGrid();
  const auto lease = process.coordinator->Enlist({NodeId{1}, "north"});
  process.AwaitMembers({"north"});
  const TemporaryDirectory backup;
  etcd.Kill(0);
  std::filesystem::copy(etcd.DataOf(0), backup.path(), std::filesystem::copy_options::recursive);
  etcd.Start();
  for (uint64_t version = 1; version < 9; ++version) {
    process.SwapPatiently(process.AwaitVersion(version));
  }

  etcd.Kill(0);
  std::filesystem::remove_all(etcd.DataOf(0));
  std::filesystem::rename(backup.path(), etcd.DataOf(0));
  etcd.Start();
  process.SwapPatiently(process.AwaitVersion(1));

  for (const char* token : {"etcd-cluster", "gives-another-cluster-id"}) {
    etcd.Kill(0);
    std::filesystem::remove_all(etcd.DataOf(0));
    etcd.Start({"--initial-cluster-token="s + token});
    EXPECT_FALSE(process.AwaitVersion(0).exists());
    process.AwaitMembers({"north"});
    process.SwapPatiently(NewGrid());
  }
}

TEST_F(EtcdTest, ADamagedOrLaterValueIsReportedAndNeitherDeliveredNorOverwritten) {
  Process& process = StartGrid(2);
  const ClusterMap map = process.AwaitVersion(1);
  const std::string table = "/livegrid/tables/0000000001";
  const std::string member = "/livegrid/members/stranger";
  struct Case {
    std::string key;
    std::string value;  // Empty to delete it.
    std::string cause;
  };
  const std::vector<Case> cases = {
      {"/livegrid/map", "\1\0cut"s, "/livegrid/map: the cluster map is damaged"},
      {"/livegrid/map", "\x63\0"s, "format version 99"},
      {table, "\1\0cut"s, table + ": the value is damaged"},
      {table, "\2\0"s, table + ": the value has format version 2"},
      {table, Value("/livegrid/tables/0000000002"), "it holds table 2"},
      {table, "", "1 keys under /livegrid/tables/, but the grid has 2 tables"},
      {member, "\1\0cut"s, member + ": the value is damaged"}};
  const auto store = [&](const std::string& key, const std::string& value) {
    value.empty() ? static_cast<void>(etcd.Control({"del", key})) : Put(key, value);
  };
  for (const auto& [key, value, cause] : cases) {
    const std::string sound = Value(key);
    process.seen.clear();
    store(key, value);
    Process& newcomer = Connect();
    for (Process* each : {&process, &newcomer}) {
      each->AwaitHealth(HasSubstr(cause));
      EXPECT_THAT(ErrorOf(each->Swap(map)), HasSubstr(cause));
      EXPECT_THAT(ErrorOf(each->Replace(0, map)), HasSubstr(cause));
      EXPECT_THAT(each->seen, IsEmpty());
    }
    EXPECT_EQ(Value(key), value);
    store(key, sound);
    process.AwaitHealthy();
    EXPECT_EQ(process.AwaitVersion(1).Encode().view(), map.Encode().view());
    newcomer.AwaitVersion(1);
  }
}

struct Outage {
  const char* name;
  int signal;
  bool of_leader;
};

class ThreeEtcdsTest : public EtcdTest, public testing::WithParamInterface<Outage> {
 protected:
  ThreeEtcdsTest() : EtcdTest(3) {}

  std::vector<Address> StartingWith(size_t member) {
    std::vector<Address> endpoints = etcd.endpoints();
    std::swap(endpoints[0], endpoints[member]);
    return endpoints;
  }
};

INSTANTIATE_TEST_SUITE_P(Each, ThreeEtcdsTest,
                         testing::Values(Outage{"KilledLeader", SIGKILL, true},
                                         Outage{"HungLeader", SIGSTOP, true},
                                         Outage{"HungFollower", SIGSTOP, false}),
                         [](const auto& outage) { return outage.param.name; });

TEST_P(ThreeEtcdsTest, TheLossOfTheMemberInUseCostsNoLeaseAndNoChange) {
  StartGrid();
  const size_t lost = (etcd.Leader() + (GetParam().of_leader ? 0 : 1)) % 3;
  const size_t survivor = (lost + 1) % 3;
  Process& node = Connect(StartingWith(lost));
  Process& watcher = Connect(StartingWith(lost));  // Only its watch can notice.
  const auto lease = node.coordinator->Enlist({NodeId{1}, "north"});
  const ClusterMap map = watcher.AwaitMembers({"north"});
  const Names keys = Keys("/livegrid/members/");

  etcd.Signal(lost, GetParam().signal);
  node.SwapPatiently(map);
  watcher.AwaitVersion(2);
  Connect(StartingWith(lost)).AwaitVersion(2);
  OutlastALease(survivor);
  EXPECT_EQ(Keys("/livegrid/members/", survivor), keys);
}

TEST_F(ThreeEtcdsTest, AMemberWithoutALeaderIsReportedUntilItHasOne) {
  StartGrid();
  Process& process = Connect({etcd.endpoints()[0]});
  const ClusterMap map = process.AwaitVersion(1);
  etcd.Kill(1);
  etcd.Kill(2);
  process.AwaitHealth(HasSubstr("no leader"));
  etcd.Start();
  process.AwaitHealthy();
  process.SwapPatiently(map);
}

}  // namespace
}  // namespace livegrid::test
