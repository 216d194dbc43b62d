// One node, called as a gateway calls it, with a disk that the test can stop.
#include "lvc-node/node.h"

#include <deque>

#include "common/wire/direct/direct_bus.h"
#include "common/wire/direct/embedded_coordinator.h"
#include "tests/lvc-node/grid_fixture.h"

namespace livegrid::test {
namespace {

using enum OperationKind;
using std::chrono::seconds;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr NodeId kNode{1};
constexpr PartitionId kPartition{0};

ClusterMap MapWithOneTable() {
  Schema table{.id = TableId{1}, .name = "t", .key = {1}, .partition_by = {1}};
  table.columns.push_back({"id", kInt64Type, true});
  table.columns.push_back({"v", kInt64Type});
  return {.nodes = {{kNode, "n"}},
          .partitions = {Placement::On(kNode)},
          .catalogue = {.tables = {std::make_shared<const Schema>(table)}, .next_id = TableId{2}}};
}

class NodeTest : public testing::Test {
 protected:
  template <typename T>
  using Answer = std::optional<absl::StatusOr<T>>;

  // A callback that fills `answer`.
  template <typename T>
  static auto Into(Answer<T>& answer) {
    return [&answer](absl::StatusOr<T> value) { answer = std::move(value); };
  }

  void Settle() { simulator_.RunFor(seconds(1)); }
  void StopDisk(bool stop = true) { Simulator::SetPaused(disk_, stop); }
  const Schema& table() const { return *map_.catalogue.tables.front(); }

  std::shared_ptr<const WriteWork> WorkOf(const Op& op) const {
    auto work = std::make_shared<WriteWork>();
    work->batch = Unwrap(WriteBatch::Decode(BatchOf(table(), {{op}})));
    work->routes = {kPartition};
    return work;
  }
  Answer<WriteOutcome>& Send(const Op& op, uint64_t number = 0, uint64_t previous = 0) {
    return Send(WorkOf(op), number, previous);
  }
  Answer<WriteOutcome>& Send(std::shared_ptr<const WriteWork> work, uint64_t number = 0,
                             uint64_t previous = 0) {
    node_->Write({.map_version = map_.version,
                  .writer = WriterId{number == 0 ? 0U : 7U},
                  .number = BatchNumber{number},
                  .first_sent = simulator_.Now(),
                  .links = {{kPartition, BatchNumber{previous}}},
                  .work = std::move(work)},
                 Into(answers_.emplace_back()));
    return answers_.back();
  }

  std::unique_ptr<ScanStream> Scan() {
    const auto all = std::make_shared<const Expression>(Expression::OfConstant(true, kBoolType));
    return node_->Scan({map_.version, table().id, {kPartition}, {all}});
  }
  Lines Read(ScanStream& scan) {
    Lines rows;
    for (Answer<ScanPage> page; !page || !(*page)->last;) {
      scan.Next(Into(page));
      Settle();
      const ColumnBlock& block = page.value().value().rows;
      for (uint32_t i = 0; i < block.rows(); ++i) rows.push_back(RowText(block.columns(), i));
    }
    std::ranges::sort(rows);
    return rows;
  }

  // Later requests name the new map at once, and the node learns of it when the simulator runs.
  void AddColumn() {
    Schema wider = table();
    wider.columns.push_back({"added", kStringType});
    map_.catalogue.tables = {std::make_shared<const Schema>(wider)};
    coordinator_.CompareAndSwap(map_, helper_, [](const absl::Status& /*swapped*/) {});
    map_.version = Next(map_.version);
  }

  Simulator simulator_;
  Executor& loop_ = simulator_.NewExecutor();
  Executor& helper_ = simulator_.NewExecutor();
  Executor& disk_ = simulator_.NewExecutor();
  Counters counters_;
  MemoryJournal journal_{1};
  std::vector<absl::Status> failures_;
  node::JournalWriter writer_{journal_, disk_, /*sync=*/true, counters_,
                              [this](const absl::Status& cause) { failures_.push_back(cause); }};
  DirectBus bus_{/*backpressure=*/true};
  Lines published_;
  Sequence heard_{};
  std::unique_ptr<Bus::Listener> listener_ = bus_.Listen(loop_, [this](const Publication& news) {
    for (const ChangeRecord& record : news.records) AppendChanges(record, published_);
    for (const PartitionMark& head : news.heads) heard_ = head.sequence;
  });
  ClusterMap map_ = MapWithOneTable();
  EmbeddedCoordinator coordinator_{map_, helper_,
                                   [](const Buffer& /*map*/) { return absl::OkStatus(); }};
  std::deque<Answer<WriteOutcome>> answers_;
  std::unique_ptr<node::Node> node_ = Unwrap(
      node::Node::Start(kNode, std::make_shared<const ClusterMap>(map_),
                        {.loop = loop_,
                         .helper = helper_,
                         .journal = journal_,
                         .journal_writer = writer_,
                         .bus = bus_,
                         .coordinator = coordinator_,
                         .counters = counters_,
                         .warn = [this](const absl::Status& cause) { failures_.push_back(cause); },
                         .tuning = Tuning::Harsh()}));
};

TEST_F(NodeTest, RevealsNothingOfAWriteBeforeItIsSynced) {
  StopDisk();
  Send({kAdd, {1, 10}}, 1);
  // A retry, a refusal and a write that changes nothing would each give the first one away.
  Send({kAdd, {1, 10}}, 1);
  Send({kAdd, {1, 11}});
  Send({kUpsert, {1, 10}});
  const auto scan = Scan();
  Answer<ScanPage> page;
  scan->Next(Into(page));
  Answer<NodeHeads> heads;
  node_->Heads({.partitions = {kPartition}}, Into(heads));
  Answer<std::vector<ChangeRecord>> log;
  node_->ReadLog({{{kPartition, Sequence{}, Sequence{1}}}, limits::kMiB}, Into(log));
  Settle();
  for (const auto& answer : answers_) EXPECT_FALSE(answer);
  EXPECT_FALSE(page || heads);
  EXPECT_TRUE(absl::IsUnavailable(log.value().status()));
  EXPECT_THAT(published_, IsEmpty());
  EXPECT_EQ(heard_, Sequence{});

  StopDisk(false);
  Settle();
  for (const auto& answer : answers_) EXPECT_TRUE(IsOk(answer.value()));
  EXPECT_TRUE(page && heads);
  EXPECT_THAT(published_, ElementsAre("add 1 10"));
  EXPECT_EQ(heard_, Sequence{1});
}

TEST_F(NodeTest, WritesThatArriveDuringASyncShareTheNext) {
  StopDisk();
  for (int id = 0; id < 20; ++id) {
    Send({kAdd, {id, 0}});
    Settle();
  }
  StopDisk(false);
  Settle();
  EXPECT_EQ(published_.size(), 20);
  EXPECT_EQ(counters_.Get(Counter::kSyncs), 2);
}

TEST_F(NodeTest, AFailedSyncIsFinal) {
  journal_.FailSyncs(true);
  Send({kAdd, {1, 10}});
  Settle();
  journal_.FailSyncs(false);
  Send({kAdd, {2, 20}});
  Settle();
  EXPECT_FALSE(answers_[0] || answers_[1]);
  EXPECT_THAT(published_, IsEmpty());
  ASSERT_EQ(failures_.size(), 1);
  EXPECT_EQ(Message(failures_[0]), "cannot sync the journal: Input/output error");
}

TEST_F(NodeTest, ADiskThatHangsEndsInAnErrorAndTheRetryAppliesOnce) {
  StopDisk();
  const auto& first = Send({kAdd, {1, 10}}, 1);
  simulator_.RunFor(limits::kNodeHang - seconds(1));
  EXPECT_FALSE(first);
  simulator_.RunFor(seconds(5));
  Answer<NodeHeads> heads;
  node_->Heads({.partitions = {kPartition}}, Into(heads));
  ASSERT_TRUE(first && heads);
  for (const absl::Status& status : {first->status(), heads->status()}) {
    EXPECT_TRUE(absl::IsUnavailable(status));
    EXPECT_THAT(ErrorOf(status), HasSubstr("has not answered within the limit of 20 s"));
  }
  EXPECT_EQ(failures_.size(), 1);

  StopDisk(false);
  Settle();
  const auto& retry = Send({kAdd, {1, 10}}, 1);
  Settle();
  EXPECT_EQ(Unwrap(retry.value()), WriteOutcome{.rows = 1});
  EXPECT_THAT(published_, ElementsAre("add 1 10"));
}

TEST_F(NodeTest, CallsUnderAMapThatNeverComesFailAndHoldUpNoOthers) {
  const MapVersion real = std::exchange(map_.version, MapVersion{99});
  const auto& write = Send({kAdd, {1, 10}});
  const auto scan = Scan();
  Answer<ScanPage> page;
  scan->Next(Into(page));
  Answer<NodeHeads> heads;
  node_->Heads({map_.version, {kPartition}}, Into(heads));
  Answer<std::vector<ChangeRecord>> log;
  node_->ReadLog({{{kPartition, Sequence{}, Sequence{1}}}, limits::kMiB, map_.version}, Into(log));
  map_.version = real;
  Send({kAdd, {2, 20}});
  Settle();
  EXPECT_THAT(published_, ElementsAre("add 2 20"));

  simulator_.RunFor(limits::kCommitStall);
  ASSERT_TRUE(write && page && heads && log);
  for (const auto& status : {write->status(), page->status(), heads->status(), log->status()}) {
    EXPECT_TRUE(absl::IsUnavailable(status));
    EXPECT_THAT(ErrorOf(status), HasSubstr("version 99"));
  }
  EXPECT_EQ(counters_.Get(Counter::kWaitingWriteBytes), 0);
}

TEST_F(NodeTest, NothingMoreIsExecutedWhileTheLimitOfRecordsIsUncommitted) {
  AddColumn();
  StopDisk();
  constexpr size_t kFit = 32;
  const std::string text(limits::kUncommittedBytes / kFit, 'x');
  for (int id = 0; id < 50; ++id) Send({kAdd, {id, 0, text}});
  Settle();
  EXPECT_NEAR(counters_.Get(Counter::kBatches), kFit, 1);
  StopDisk(false);
  Settle();
  for (const auto& answer : answers_) EXPECT_TRUE(IsOk(answer.value()));
}

TEST_F(NodeTest, WritesBeyondTheLimitOfWaitingOnesAreToldToRetry) {
  AddColumn();
  listener_->ReportBacklog(limits::kFeedBacklogBytes + 1);
  constexpr size_t kFit = 512;
  const auto work = WorkOf({kUpsert, {1, 0, std::string(limits::kWaitingWriteBytes / kFit, 'x')}});
  for (size_t i = 0; i < kFit + 10; ++i) Send(work, 1);
  Settle();
  EXPECT_NEAR(std::ranges::count(answers_, false, &Answer<WriteOutcome>::has_value), kFit, 2);
  EXPECT_TRUE(absl::IsUnavailable(answers_.back().value().status()));
  EXPECT_THAT(ErrorOf(*answers_.back()), HasSubstr("limit of 256 MiB"));
}

TEST_F(NodeTest, ABatchNeverOvertakesALostOne) {
  const auto& early = Send({kUpsert, {1, 2}}, 2, /*previous=*/1);
  Settle();
  EXPECT_TRUE(absl::IsUnavailable(early.value().status()));
  Send({kUpsert, {1, 1}}, 1);
  Send({kUpsert, {1, 2}}, 2, /*previous=*/1);
  Send({kUpsert, {1, 1}}, 1);
  Settle();
  EXPECT_THAT(published_, ElementsAre("add 1 1", "update 1 1 -> 1 2"));
}

TEST_F(NodeTest, WritesWaitForAGatewayThatIsBehind) {
  listener_->ReportBacklog(limits::kFeedBacklogBytes + 1);
  const auto& answer = Send({kAdd, {1, 10}});
  Settle();
  EXPECT_FALSE(answer);
  EXPECT_EQ(counters_.Get(Counter::kAdmissionPauses), 1);
  listener_->ReportBacklog(0);
  Settle();
  EXPECT_TRUE(answer);
}

TEST_F(NodeTest, AColumnIsAddedUnderAScanAndBetweenUnsyncedWrites) {
  for (int id = 1; id <= 3; ++id) Send({kAdd, {id, 0}});
  Settle();
  const auto narrow = Scan();
  Settle();
  published_.clear();
  StopDisk();
  Send({kRemove, {3}});
  Settle();
  Send({kUpdate, {1, 5}});
  AddColumn();
  Send({kUpdate, {2, 0, std::string("x")}});
  Settle();
  const auto wide = Scan();
  StopDisk(false);
  EXPECT_THAT(Read(*narrow), ElementsAre("1 0", "2 0", "3 0"));
  EXPECT_THAT(Read(*wide), ElementsAre("1 5 NULL", "2 0 'x'"));
  EXPECT_THAT(published_,
              ElementsAre("remove 3 0", "update 1 0 -> 1 5", "update 2 0 NULL -> 2 0 'x'"));
}

TEST_F(NodeTest, ASnapshotThatIsNotReadIsTakenAway) {
  const auto scan = Scan();
  simulator_.RunFor(limits::kSnapshotDeadline + seconds(2));
  Answer<ScanPage> page;
  scan->Next(Into(page));
  EXPECT_THAT(ErrorOf(page.value()), HasSubstr("limit of 10 minutes"));
}

}  // namespace
}  // namespace livegrid::test
