// RemoteNodes and a NodeServer, joined by connections in memory.
#include <optional>

#include "common/link/envelope.h"
#include "common/link/node_server.h"
#include "common/link/remote_nodes.h"
#include "tests/common/link/samples.h"
#include "tests/common/link/scripted_node.h"
#include "tests/common/link/wires.h"

namespace livegrid::test {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

template <typename T>
using Pending = std::optional<absl::StatusOr<T>>;

link::Kind KindOf(std::string_view message) { return ByteReader(message).Get<link::Kind>(); }

auto Into(auto& slot) {
  return [&slot](auto answer) { slot = std::move(answer); };
}

class Calls : public SampleTest {
 protected:
  Calls() {
    Listen("north:1");
    remote_->SetMap(std::make_shared<const ClusterMap>(map_));
  }

  void Listen(const std::string& address) {
    wires_.listeners[address] = [this](std::unique_ptr<Connection> connection) {
      server_->Accept(std::move(connection));
    };
  }
  void PublishMap() {
    map_.version = Next(map_.version);
    remote_->SetMap(std::make_shared<const ClusterMap>(map_));
  }
  NodeApi& North() { return remote_->Find(kNorth); }
  ReplicaApi& Peer() { return remote_->FindPeer(kNorth); }

  template <typename T>
  T Await(std::optional<T>& slot) {
    if (!simulator_.RunUntil([&] { return slot.has_value(); })) {
      throw std::runtime_error("no answer");
    }
    return *std::exchange(slot, std::nullopt);
  }
  absl::Status Ask(NodeId node = kNorth) {
    Pending<NodeHeads> answer;
    remote_->Find(node).Heads({}, Into(answer));
    EXPECT_FALSE(answer) << "it was answered inside the call";
    return Await(answer).status();
  }
  absl::StatusOr<ScanPage> NextPage(ScanStream& stream) {
    Pending<ScanPage> page;
    stream.Next(Into(page));
    return Await(page);
  }
  static void ExpectUnavailable(const absl::Status& status, const std::string& cause) {
    EXPECT_TRUE(absl::IsUnavailable(status)) << status;
    EXPECT_THAT(ErrorOf(status), HasSubstr(cause));
  }
  size_t Sent(link::Kind kind) const {
    size_t count = 0;
    for (const auto& wire : wires_.all) {
      for (const Buffer& message : wire->ends[Wires::kCaller].sent) {
        if (KindOf(message.view()) == kind) ++count;
      }
    }
    return count;
  }

  Simulator simulator_;
  Executor& caller_loop_ = simulator_.NewExecutor();
  Executor& node_loop_ = simulator_.NewExecutor();
  Wires wires_{caller_loop_, node_loop_};
  ScriptedNode node_{map_};
  Counters counters_;
  std::optional<NodeServer> server_{std::in_place, node_loop_, kNorth, node_, counters_};
  std::optional<RemoteNodes> remote_{std::in_place, caller_loop_, wires_};
};

TEST_F(Calls, AWriteArrivesWholeAndItsOutcomeReturns) {
  const WriteRequest sent = BatchRequest({0, 1, 1, 2}, {0, 1, 2});
  node_.outcome = WriteOutcome{3, {{3, AlreadyExists("id = 3")}}};
  Pending<WriteOutcome> outcome;
  North().Write(sent, Into(outcome));
  EXPECT_EQ(Await(outcome), node_.outcome);

  const WriteRequest& got = node_.writes.at(0);
  EXPECT_EQ(
      std::tie(got.map_version, got.writer, got.number, got.acknowledged, got.first_sent),
      std::tie(sent.map_version, sent.writer, sent.number, sent.acknowledged, sent.first_sent));
  ASSERT_EQ(got.links.size(), 3);
  EXPECT_EQ(got.links[2].partition, PartitionId{2});
  EXPECT_EQ(got.links[2].previous, BatchNumber{8});
  EXPECT_EQ(got.work->batch.bytes().view(), sent.work->batch.bytes().view());
  EXPECT_EQ(got.work->routes, sent.work->routes);
  EXPECT_THAT(got.work->origins, IsEmpty());

  node_.outcome = OutcomeUnknown("forgotten");
  North().Write(sent, Into(outcome));
  EXPECT_EQ(Await(outcome).status(), OutcomeUnknown("forgotten"));
}

TEST_F(Calls, ReadsArriveAndAreAnswered) {
  node_.records = {SampleRecord(1, 5), SampleRecord(2, 9)};
  node_.heads = {{{{PartitionId{2}, Sequence{9}}, {{TableId{1}, 1000}}}}};
  node_.replicas = {{PartitionId{3}, Epoch{4}, Sequence{5}}};
  Pending<std::vector<ChangeRecord>> records;
  Pending<NodeHeads> heads;
  Pending<std::vector<StoredReplica>> replicas;
  North().ReadLog({{{PartitionId{1}, Sequence{4}, Sequence{8}}}, 999, MapVersion{5}},
                  Into(records));
  North().ReportBacklog(0.25);
  North().Heads({MapVersion{4}, {PartitionId{2}}}, Into(heads));
  North().Inventory(Into(replicas));

  EXPECT_TRUE(SameRecords(Unwrap(Await(records)), node_.records));
  const NodeHeads::Partition head = Unwrap(Await(heads)).partitions.at(0);
  EXPECT_EQ(head.head, node_.heads.partitions[0].head);
  EXPECT_EQ(std::tie(head.tables.at(0).table, head.tables.at(0).rows),
            std::tuple(TableId{1}, 1000));
  EXPECT_EQ(Unwrap(Await(replicas)), node_.replicas);
  const LogRequest& log = node_.log_request;
  const LogRequest::Range range = log.ranges.at(0);
  EXPECT_EQ(std::tie(range.partition, range.after, range.last, log.max_bytes, log.map_version),
            std::tuple(PartitionId{1}, Sequence{4}, Sequence{8}, 999, MapVersion{5}));
  EXPECT_EQ(node_.heads_request.map_version, MapVersion{4});
  EXPECT_THAT(node_.heads_request.partitions, ElementsAre(PartitionId{2}));
  EXPECT_THAT(node_.backlogs, ElementsAre(0.25));
}

TEST_F(Calls, ReplicationArrivesAndIsAnswered) {
  const Tenure tenure{PartitionId{1}, Epoch{3}};
  const std::vector<ChangeRecord> records = {SampleRecord(1, 5), SampleRecord(1, 6)};
  node_.aligned = {AlignResponse::Verdict::kAhead, Sequence{12}};
  node_.appended = {{1, 0}};
  node_.copied = FailedPrecondition("it is in sync");
  Pending<AlignResponse> aligned;
  Pending<AppendResponse> appended;
  std::optional<absl::Status> copied;
  Peer().Align({tenure, {{Epoch{2}, Sequence{7}}}, Sequence{11}}, Into(aligned));
  Peer().Append({{{tenure, Sequence{4}, records}, {{PartitionId{2}, Epoch{1}}, Sequence{}, {}}}},
                Into(appended));
  Peer().Copy({tenure,
               CopyRequest::Step::kPieces,
               2,
               Sequence{4},
               Sequence{6},
               {Buffer("odd"), Buffer("piece")},
               records},
              Into(copied));

  const AlignResponse response = Unwrap(Await(aligned));
  EXPECT_EQ(std::tie(response.verdict, response.head),
            std::tie(node_.aligned.verdict, node_.aligned.head));
  EXPECT_THAT(Unwrap(Await(appended)).accepted, ElementsAre(1, 0));
  EXPECT_EQ(Await(copied), node_.copied);

  const AlignRequest& align = node_.align_request;
  EXPECT_EQ(std::tie(align.tenure, align.epochs.at(0), align.head),
            std::tuple(tenure, EpochStart{Epoch{2}, Sequence{7}}, Sequence{11}));
  const AppendRequest::Part& part = node_.append_request.parts.at(0);
  EXPECT_EQ(std::tie(part.tenure, part.committed), std::tuple(tenure, Sequence{4}));
  EXPECT_TRUE(SameRecords(part.records, records));
  const CopyRequest& copy = node_.copy_request;
  EXPECT_EQ(std::tie(copy.tenure, copy.step, copy.number, copy.after, copy.checkpoint),
            std::tuple(tenure, CopyRequest::Step::kPieces, 2, Sequence{4}, Sequence{6}));
  EXPECT_EQ(copy.pieces.at(1).view(), "piece");
  EXPECT_EQ(reinterpret_cast<uintptr_t>(copy.pieces[1].data()) % 8, 0);
  EXPECT_TRUE(SameRecords(copy.records, records));
}

TEST_F(Calls, AScanGivesItsPagesAndIsFreedWithItsStream) {
  node_.pages = {Page(false), Page(true)};
  std::unique_ptr<ScanStream> stream = North().Scan(ScanOf("select * from t where i > 5"));
  const ScanPage first = Unwrap(NextPage(*stream));
  EXPECT_EQ(Shown(first.rows.columns()), Shown(Page(false).rows.columns()));
  EXPECT_EQ(first.matches, Page(false).matches);
  EXPECT_EQ(first.cut, Page(false).cut);
  EXPECT_EQ(first.partial.view(), "partial");
  EXPECT_FALSE(first.last);
  EXPECT_TRUE(Unwrap(NextPage(*stream)).last);
  EXPECT_THAT(node_.scans.at(0).partitions, ElementsAre(PartitionId{0}, PartitionId{3}));

  EXPECT_EQ(node_.open_scans, 1);
  stream.reset();
  simulator_.RunReady();
  EXPECT_EQ(node_.open_scans, 0);
}

TEST_F(Calls, AScanDestroyedWhileItWaitsLeavesNothingOutstanding) {
  node_.holds = true;
  node_.pages = {Page(false)};
  std::unique_ptr<ScanStream> stream = North().Scan(ScanOf("select * from t"));
  stream->Next([](const auto&) { ADD_FAILURE() << "the callback outlived its stream"; });
  simulator_.RunReady();
  stream.reset();
  simulator_.RunFor(seconds(10));
  node_.Release();
  simulator_.RunReady();
  EXPECT_EQ(node_.open_scans, 0);
  EXPECT_EQ(Sent(link::Kind::kPing), 0);
}

TEST_F(Calls, AScanEndsWithItsConnection) {
  node_.pages = {Page(false)};
  const std::unique_ptr<ScanStream> stream = North().Scan(ScanOf("select * from t"));
  EXPECT_TRUE(IsOk(NextPage(*stream)));
  wires_.Cut(0);
  simulator_.RunReady();
  EXPECT_EQ(node_.open_scans, 0);
  ExpectUnavailable(NextPage(*stream).status(), "node \"north\" has lost the scan");
}

TEST_F(Calls, AScanThatCouldNotOpenGivesTheCause) {
  const std::unique_ptr<ScanStream> stream = remote_->Find(kSouth).Scan(ScanOf("select * from t"));
  simulator_.RunFor(seconds(1));
  ExpectUnavailable(NextPage(*stream).status(), "connection refused");
  EXPECT_EQ(wires_.all.size(), 1);
}

TEST_F(Calls, BulkCallsDoNotHoldUpTheOthers) {
  wires_.time_per_message = milliseconds(100);
  node_.appended = {{1}};
  const Tenure tenure{PartitionId{1}, Epoch{3}};
  Pending<AppendResponse> bulk;
  Peer().Append({{{tenure, {}, {SampleRecord(1, 1, 20 * limits::kMiB)}}}, true}, Into(bulk));
  EXPECT_TRUE(IsOk(Ask()));
  EXPECT_FALSE(bulk);
  EXPECT_TRUE(IsOk(Await(bulk)));
  EXPECT_TRUE(node_.append_request.bulk);
}

TEST_F(Calls, LongCallsAndAnswersOutlastTheSilenceLimitOnASlowNetwork) {
  wires_.time_per_message = milliseconds(500);
  node_.appended = {{1}};
  node_.records = {SampleRecord(1, 1, 25 * limits::kMiB)};
  const Time start = simulator_.Now();
  Pending<AppendResponse> appended;
  Peer().Append({{{{PartitionId{1}, Epoch{3}}, {}, node_.records}}}, Into(appended));
  EXPECT_TRUE(IsOk(Await(appended)));
  EXPECT_GT(simulator_.Now() - start, 2 * limits::kLinkSilence);
  EXPECT_TRUE(SameRecords(node_.append_request.parts.at(0).records, node_.records));

  Pending<std::vector<ChangeRecord>> records;
  North().ReadLog({}, Into(records));
  EXPECT_TRUE(SameRecords(Unwrap(Await(records)), node_.records));
}

TEST_F(Calls, TheNodeLearnsEachNewMapOnceAndBeforeTheCall) {
  EXPECT_TRUE(IsOk(Ask()));
  PublishMap();
  PublishMap();
  EXPECT_TRUE(IsOk(Ask()));
  EXPECT_TRUE(IsOk(Ask()));
  EXPECT_THAT(node_.events, ElementsAre("heads", "map 7", "heads", "heads"));
  EXPECT_EQ(Sent(link::Kind::kMap), 2);
  EXPECT_EQ(node_.map()->nodes, map_.nodes);
}

TEST_F(Calls, ANewMapReachesANodeThatIsHoldingACall) {
  node_.holds = true;
  North().Heads({}, [](const auto&) {});
  PublishMap();
  simulator_.RunReady();
  EXPECT_THAT(node_.events, ElementsAre("heads", "map 6"));
}

TEST_F(Calls, ARefusalNamesItsCauseAndNothingRuns) {
  Listen("south:1");
  ExpectUnavailable(
      Ask(kSouth),
      R"(node "south" at south:1 is unavailable: another node is there: node "north")");
  for (const auto& [place, cause] :
       std::map<size_t, std::string>{{0, "did not start with a hello"},
                                     {8, "version 1 of the protocol, and the caller version 65"},
                                     {16, "another grid"}}) {
    wires_.tamper = [at = place](Wires::Side /*from*/, std::string& message) {
      if (KindOf(message) == link::Kind::kHello) message[at] ^= 64;
    };
    ExpectUnavailable(Ask(), cause);
  }
  EXPECT_THAT(node_.events, IsEmpty());
  EXPECT_TRUE(wires_.all.back()->ends[Wires::kCaller].is_closed);
}

TEST_F(Calls, AnUnknownNodeIsUnavailable) {
  ExpectUnavailable(Ask(NodeId{9}), "the cluster map has no address for it");
  EXPECT_THAT(wires_.all, IsEmpty());
}

TEST_F(Calls, ACallerThatRetriesAtOnceDialsEveryFiftyMilliseconds) {
  wires_.listeners.clear();
  const Time start = simulator_.Now();
  for (int i = 0; i < 5; ++i) {
    ExpectUnavailable(Ask(), "connection refused");
    North().ReportBacklog(1);
  }
  Listen("north:1");
  EXPECT_TRUE(IsOk(Ask()));
  ASSERT_EQ(wires_.all.size(), 6);
  for (int i = 0; i < 6; ++i) EXPECT_EQ(wires_.all[i]->dialled - start, i * milliseconds(50));
  EXPECT_THAT(node_.backlogs, IsEmpty());
}

TEST_F(Calls, ANodeThatMovesRestartsOrDropsOutFailsItsCallsInTheirOrder) {
  Listen("north:2");
  const std::vector<std::pair<std::string, std::function<void()>>> changes = {
      {"another address", [&] { map_.nodes[0].address = "north:2"; }},
      {"restarted", [&] { ++map_.nodes[0].incarnation; }},
      {"lease has ended", [&] { map_.members.erase(map_.members.begin()); }}};
  for (const auto& [cause, change] : changes) {
    node_.holds = true;
    std::vector<int> order;
    const auto note = [&, &why = cause](int number) {
      return [&, number](const auto& answer) {
        ExpectUnavailable(answer.status(), why);
        order.push_back(number);
      };
    };
    North().ReadLog({}, note(0));
    North().Heads({}, note(1));
    North().ReadLog({}, note(2));
    North().Inventory(note(3));
    simulator_.RunReady();
    change();
    PublishMap();
    EXPECT_THAT(order, IsEmpty());
    simulator_.RunReady();
    EXPECT_THAT(order, ElementsAre(0, 1, 2, 3));
    node_.Release();
    EXPECT_TRUE(IsOk(Ask()));
    EXPECT_EQ(wires_.all.back()->address, "north:2");
  }
}

TEST_F(Calls, OtherChangesOfTheMapLeaveConnectionsAlone) {
  map_.members.clear();
  PublishMap();
  EXPECT_TRUE(IsOk(Ask()));
  map_.nodes[0].draining = true;
  map_.nodes[1].address = "south:2";
  PublishMap();
  EXPECT_TRUE(IsOk(Ask()));
  EXPECT_EQ(wires_.all.size(), 1);
}

TEST_F(Calls, ASilentNodeFailsItsCallsAfterTheLimit) {
  EXPECT_TRUE(IsOk(Ask()));
  wires_.all[0]->is_silent = true;
  const Time start = simulator_.Now();
  ExpectUnavailable(Ask(), "silent for 3 s");
  EXPECT_THAT(simulator_.Now() - start,
              AllOf(testing::Ge(limits::kLinkSilence), testing::Le(milliseconds(3250))));
  EXPECT_TRUE(IsOk(Ask()));
}

TEST_F(Calls, ASlowNodeThatAnswersPingsIsWaitedFor) {
  node_.holds = true;
  Pending<NodeHeads> answer;
  North().Heads({}, Into(answer));
  simulator_.RunFor(seconds(30));
  node_.Release();
  EXPECT_TRUE(IsOk(Await(answer)));
  const size_t pings = Sent(link::Kind::kPing);
  simulator_.RunFor(seconds(30));
  EXPECT_EQ(Sent(link::Kind::kPing), pings);
}

TEST_F(Calls, TheCallersOwnPauseCondemnsNobody) {
  node_.holds = true;
  Pending<NodeHeads> answer;
  North().Heads({}, Into(answer));
  simulator_.RunReady();
  Simulator::SetPaused(caller_loop_, true);
  simulator_.RunFor(seconds(30));
  Simulator::SetPaused(caller_loop_, false);
  simulator_.RunFor(seconds(1));
  node_.Release();
  EXPECT_TRUE(IsOk(Await(answer)));
}

TEST_F(Calls, AFailedCallsCallbackMayCallAgainOrDestroyTheDirectory) {
  wires_.listeners.clear();
  Pending<NodeHeads> second;
  North().Heads({}, [&](const auto&) {
    Listen("north:1");
    North().Heads({}, Into(second));
  });
  EXPECT_TRUE(IsOk(Await(second)));

  NodeApi& south = remote_->Find(kSouth);
  const std::unique_ptr<ScanStream> stream = south.Scan(ScanOf("select * from t"));
  south.Heads({}, [&](const auto&) { remote_.reset(); });
  south.Heads({}, [](const auto&) { ADD_FAILURE() << "the callback outlived the directory"; });
  simulator_.RunFor(seconds(1));
  EXPECT_FALSE(remote_);
}

TEST_F(Calls, TheNodeMayAnswerAfterItsServerHasGone) {
  node_.holds = true;
  Pending<NodeHeads> answer;
  North().Heads({}, Into(answer));
  simulator_.RunReady();
  server_.reset();
  node_.Release();
  ExpectUnavailable(Await(answer).status(), "closed the connection");
}

TEST_F(Calls, ADamagedCallOrAnswerFailsAlone) {
  link::Kind damaged = link::Kind::kHeads;
  wires_.tamper = [&](Wires::Side /*from*/, std::string& message) {
    if (KindOf(message) == damaged) message.pop_back();
  };
  EXPECT_THAT(ErrorOf(Ask()), HasSubstr("node \"north\": a message is damaged"));
  damaged = link::Kind::kAnswer;
  ExpectUnavailable(Ask(), "a message is damaged");
  wires_.tamper = nullptr;
  EXPECT_TRUE(IsOk(Ask()));
  EXPECT_EQ(wires_.all.size(), 1);
}

TEST_F(Calls, EveryTruncationOfAHelloAMapOrACallIsAnError) {
  PublishMap();
  const std::map<link::Kind, size_t> sizes = {{link::Kind::kHello, 28},
                                              {link::Kind::kMap, 16 + map_.Encode().size()},
                                              {link::Kind::kHeads, 28}};
  for (const auto& [kind, size] : sizes) {
    for (size_t kept = 0; kept < size; ++kept) {
      wires_.tamper = [cut = kind, kept](Wires::Side /*from*/, std::string& message) {
        if (KindOf(message) == cut) message.resize(kept);
      };
      ASSERT_FALSE(Ask().ok()) << Raw(kind) << " cut to " << kept;
    }
  }
  EXPECT_THAT(node_.events, ElementsAre("map 6"));
}

TEST_F(Calls, AnAnswerThatDoesNotFitItsCallIsAnError) {
  node_.outcome = WriteOutcome{0, {{2, NotFound("no row")}}};
  Pending<WriteOutcome> outcome;
  North().Write(BatchRequest({0, 1}, {0, 1}), Into(outcome));
  ExpectUnavailable(Await(outcome).status(), "does not fit the call");

  Pending<AppendResponse> appended;
  Peer().Append({{{{PartitionId{1}, Epoch{3}}, {}, {}}}}, Into(appended));
  ExpectUnavailable(Await(appended).status(), "does not fit the call");

  node_.pages = {Page(true), Page(true), Page(true)};
  node_.pages[0].matches[0].query = QueryId{1};
  node_.pages[1].table = node_.pages[2].table = ScanOf("select * from orders").table;
  ExpectUnavailable(NextPage(*North().Scan(ScanOf("select * from t"))).status(), "no condition");
  ExpectUnavailable(NextPage(*North().Scan(ScanOf("select * from orders"))).status(), "columns");
  ExpectUnavailable(NextPage(*North().Scan(ScanOf("select * from t"))).status(), "another table");
}

}  // namespace
}  // namespace livegrid::test
