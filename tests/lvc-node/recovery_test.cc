// Crashes, checkpoints and retries: nothing acknowledged is lost, and nothing is applied twice.
#include <map>

#include "tests/lvc-node/grid_fixture.h"
#include "tests/simulation/dice.h"

namespace livegrid::test {
namespace {

using enum OperationKind;
using std::chrono::seconds;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Attempt Try(uint64_t number, uint64_t writer = 7) {
  return {WriterId{writer}, BatchNumber{number}};
}

// Runs for a random number of tasks. When there are none, time passes.
void RunAWhile(TestGrid& grid, Dice& dice) {
  int steps = dice.Below(dice.OneIn(4) ? 150 : 25);
  grid.simulator().RunUntil([&] { return steps-- == 0; });
}

// What may come between a write and its retry.
enum class Between { kNothing, kCrash, kCheckpointAndCrash };

class Retry : public testing::TestWithParam<Between>, public TextGrid {
 protected:
  Retry() : TextGrid(EagerCheckpoints()) {
    Run("create table t (id int primary key, n int); insert into t values (1, 0), (2, 0), (3, 0)");
  }

  using TextGrid::Run;

  void Interrupt() {
    if (GetParam() == Between::kCheckpointAndCrash) {
      const uint64_t checkpoints = Count(Counter::kCheckpoints);
      simulator().RunFor(seconds(3));
      EXPECT_GT(Count(Counter::kCheckpoints), checkpoints);
    }
    if (GetParam() != Between::kNothing) CrashAndRestart();
  }
};

INSTANTIATE_TEST_SUITE_P(After, Retry,
                         testing::Values(Between::kNothing, Between::kCrash,
                                         Between::kCheckpointAndCrash));

TEST_P(Retry, OfABatchGetsItsFirstOutcomeRefusalsIncluded) {
  const std::vector<Ops> batch = {{{kAdd, {4, 4}}}, {{kAdd, {1, 1}}}, {{kUpsert, {2, 0}}}};
  const WriteOutcome first = Apply(batch, Try(1));
  ASSERT_EQ(first.refusals.size(), 1);
  Run("delete from t");
  Interrupt();
  EXPECT_EQ(Apply(batch, Try(1)), first);
  EXPECT_THAT(Rows(), IsEmpty());
}

TEST_P(Retry, OfAScriptAppliesEachStatementOnce) {
  const std::string script =
      "update t set n = n + 1; update t set n = n + 10 where id = 1 and n = 1 expect 1;"
      "begin; insert into t values (4, 0); update t set n = n + 5 where id = 4; commit";
  EXPECT_EQ(Run(script, Try(1)), 2);
  Interrupt();
  EXPECT_EQ(Run(script, Try(1)), 2);
  EXPECT_THAT(Rows(), ElementsAre("1 11", "2 1", "3 1", "4 5"));
}

TEST_P(Retry, OfCreateAlterAndDropAppliesEachOnceEvenIfItDidNothing) {
  const std::string script =
      "drop table if exists u; create table u (id int primary key); alter table u add column a int;"
      "insert into u (id) values (1); drop table t";
  Run(script, Try(1));
  Run("create table t (id int primary key)");
  Interrupt();
  Run(script, Try(1));
  EXPECT_THAT(Rows("select * from u"), ElementsAre("1 NULL"));
  EXPECT_THAT(Rows(), IsEmpty());
}

TEST_P(Retry, PastTheHorizonHasAnUnknownOutcome) {
  const std::string increment = "update t set n = n + 1 where id = 1";
  Attempt attempt = Try(1);
  Run(increment, attempt);
  attempt.age = limits::kRetryHorizon + seconds(10);
  simulator().RunFor(attempt.age);
  Run(increment, Try(1, /*writer=*/8));
  Interrupt();
  attempt.age += seconds(3);
  EXPECT_THAT(Error(increment, attempt), HasSubstr("outcome unknown"));
  Run(increment, Try(2));
  EXPECT_THAT(Rows("select n from t where id = 1"), ElementsAre("3"));
}

TEST_P(Retry, OfAScriptDoesNotRepeatAWriteIntoATableThatItMadeAgain) {
  const std::string script =
      "insert into t values (4, 1), (5, 2), (6, 3), (7, 4); drop table t;"
      "create table t (id int, n int, primary key (id, n)) partition by (n)";
  Run(script, Try(1));
  Interrupt();
  Run(script, Try(1));
  EXPECT_THAT(Rows(), IsEmpty());
}

TEST_P(Retry, OfAScriptGoesOnPastWhatItsOwnChangesHaveBroken) {
  const std::string reached =
      "create table u (id int primary key); select * from u; drop table u;"
      "insert into t values (4, 0); alter table t add column c int;";
  Run(reached, Try(1));
  Interrupt();
  EXPECT_EQ(Run(reached + "insert into t values (5, 0, 9)", Try(1)), 1);
  EXPECT_THAT(Rows("select * from t where id > 3"), ElementsAre("4 0 NULL", "5 0 9"));
}

TEST_P(Retry, AfterTooManyRefusalsIsUnknownOnlyForTheOldestRefusedWriters) {
  const std::vector<Ops> refused(10'000, {{kAdd, {1, 1}}});
  const std::string increment = "update t set n = n + 1 where id = 1";
  Run(increment, Try(1));
  WriteOutcome last;
  for (uint64_t writer = 10; writer < 15; ++writer) last = Apply(refused, Try(1, writer));
  ASSERT_EQ(last.refusals.size(), refused.size());
  Interrupt();
  EXPECT_TRUE(absl::IsUnknown(Write(BatchOf(*Describe("t"), refused), Try(1, 10)).status()));
  Run(increment, Try(1));      // A retry.
  Run(increment, Try(2, 10));  // The forgotten writer goes on.
  Run(increment, Try(1, 20));  // A new one starts.
  EXPECT_THAT(Rows("select n from t where id = 1"), ElementsAre("3"));
  Run("delete from t");
  EXPECT_TRUE(Apply(refused, Try(1, 14)) == last);
}

TEST(CatalogueRetry, OfAWriteThatNoLongerCompilesIsNotCalledAFailure) {
  TestGrid grid;
  ASSERT_TRUE(IsOk(grid.Sql("create table t (id int64 primary key)").error));
  const std::string script = "insert into t values (1)";
  Attempt attempt{.writer = WriterId{9}, .number = BatchNumber{1}};
  ASSERT_TRUE(IsOk(grid.Sql(script, attempt).error));
  ASSERT_TRUE(IsOk(grid.Sql("alter table t add column v int64", Try(1)).error));
  attempt.age = seconds(1);
  grid.simulator().RunFor(attempt.age);
  EXPECT_TRUE(absl::IsUnknown(grid.Sql(script, attempt).error));
  const Attempt fresh{.writer = WriterId{9}, .number = BatchNumber{3}};
  EXPECT_TRUE(absl::IsInvalidArgument(grid.Sql("insert into t values (2)", fresh).error));
}

TEST(CatalogueRetry, AfterItsReceiptIsGoneHasAnUnknownOutcome) {
  TextGrid grid;
  Attempt attempt = Try(1);
  grid.Run("drop table if exists t", attempt);
  for (uint64_t i = 0; i <= limits::kCatalogueReceipts; ++i) {
    grid.Run("create table if not exists t (id int primary key)", Try(1, 100 + i));
  }
  attempt.age = seconds(1);
  grid.simulator().RunFor(attempt.age);
  EXPECT_THAT(grid.Error("drop table if exists t", attempt), HasSubstr("outcome unknown"));
  EXPECT_THAT(grid.Rows(), IsEmpty());
}

TEST(Checkpoints, LetTheJournalBeTrimmedAndMayBeNarrowerThanTheirTable) {
  TextGrid grid(EagerCheckpoints());
  grid.Run(
      "create table t (id int primary key, n int); insert into t values (1, 0), (2, 0), (3, 0)");
  for (int i = 0; i < 5; ++i) grid.Run("update t set n = n + id");
  grid.simulator().RunFor(seconds(3));
  for (PartitionId id{}; Raw(id) < 3; id = Next(id)) {
    const Sequence head = grid.journal().Head(id);
    EXPECT_TRUE(head == Sequence{} ||
                absl::IsOutOfRange(grid.journal().Read(id, Sequence{}, head, 1).status()));
  }
  grid.Run(
      "update t set n = 0 where id = 1; alter table t add column c text;"
      "update t set c = 'x' where id = 2");
  grid.CrashAndRestart();
  EXPECT_THAT(grid.Rows(), ElementsAre("1 0 NULL", "2 10 'x'", "3 15 NULL"));
}

TEST(Checkpoints, WaitUntilTheRecordsOutweighTheRows) {
  TextGrid grid({.partitions = 1, .tuning = {.checkpoint_after_bytes = 1}});
  grid.Run("create table t (id int primary key, n int)");
  std::vector<Ops> rows;
  rows.reserve(1000);
  for (int id = 0; id < 1000; ++id) rows.push_back({{kAdd, {id, 0}}});
  grid.Apply(rows);
  grid.Run("update t set n = 1");
  grid.simulator().RunFor(seconds(3));
  EXPECT_EQ(grid.Count(Counter::kCheckpoints), 1);
  grid.Run("update t set n = 2 where id < 100");
  grid.simulator().RunFor(seconds(3));
  EXPECT_EQ(grid.Count(Counter::kCheckpoints), 1);
}

TEST(Checkpoints, GiveBackTheSpaceOfADroppedTableThoughNothingMoreIsWritten) {
  for (const bool restarts : {false, true}) {
    TextGrid grid({.partitions = 1, .tuning = {.checkpoint_after_bytes = limits::kKiB}});
    const auto saved_bytes = [&] {
      grid.simulator().RunFor(seconds(3));
      size_t bytes = 0;
      Unwrap(grid.journal().LoadCheckpoint(PartitionId{0}, [&](const Buffer& piece) {
        bytes += piece.size();
        return absl::OkStatus();
      }));
      return bytes;
    };
    grid.Run("create table t (id int primary key, text string)");
    for (const char letter : {'a', 'b'}) {
      grid.Apply({{{kUpsert, {1, std::string(50'000, letter)}}}});
    }
    ASSERT_GT(saved_bytes(), 50'000);
    grid.Run("drop table t");
    if (restarts) grid.CrashAndRestart();
    EXPECT_LT(saved_bytes(), 1000) << restarts;
  }
}

// The table (p, id, version, note) under VERSION BY, kept by the documented rules.
class Model {
 public:
  // Returns whether it was applied.
  bool Apply(const Ops& transaction) {
    Table next = rows_;
    for (const Op& op : transaction) {
      const std::string key = RowText({op.row[0], op.row[1]});
      const bool exists = next.contains(key);
      if (op.kind == kRemove) {
        next.erase(key);
      } else if (!exists || std::get<int64_t>(op.row[2]) > std::get<int64_t>(next[key][2])) {
        if (op.kind == (exists ? kAdd : kUpdate)) return false;
        next[key].resize(4);
        std::ranges::copy(op.row, next[key].begin());
      }
    }
    rows_ = std::move(next);
    return true;
  }

  Lines Rows() const {
    Lines lines;
    for (const auto& [key, row] : rows_) lines.push_back(RowText(row));
    std::ranges::sort(lines);
    return lines;
  }

 private:
  using Table = std::map<std::string, std::vector<Value>>;

  Table rows_;
};

// A writer that keeps several batches in flight, and after a crash sends the unanswered ones again.
class PipelinedWriter {
 public:
  explicit PipelinedWriter(TestGrid& grid) : grid_(grid) {}

  size_t unanswered() const { return batches_.size() - answered_; }

  void Write(Buffer batch, size_t refusals) {
    batches_.push_back({std::move(batch), refusals});
    Send(batches_.size() - 1);
  }
  void CrashAndResend() {
    stream_.reset();
    grid_.CrashAndRestart();
    stream_ = grid_.gateway().OpenWriteStream();
    for (size_t i = answered_; i < batches_.size(); ++i) Send(i);
  }

 private:
  struct Batch {
    Buffer bytes;
    size_t refusals = 0;
  };

  void Send(size_t i) {
    stream_->Send({WriterId{7}, BatchNumber{i + 1}, BatchNumber{answered_}}, batches_[i].bytes,
                  [this, i](const absl::StatusOr<WriteOutcome>& outcome) {
                    EXPECT_EQ(answered_++, i);
                    EXPECT_EQ(Unwrap(outcome).refusals.size(), batches_[i].refusals) << i;
                  });
  }

  TestGrid& grid_;
  std::unique_ptr<WriteStream> stream_ = grid_.gateway().OpenWriteStream();
  std::vector<Batch> batches_;
  size_t answered_ = 0;
};

std::vector<Ops> RandomBatch(int number, bool with_notes, Dice& dice) {
  // No later batch hides the loss of this one.
  std::vector<Ops> batch = {{{kAdd, {100 + number, 0, 0}}}};
  for (int left = dice.Below(5); left > 0; --left) {
    Ops& transaction = batch.emplace_back(dice.Between(1, 3));
    const int p = dice.Below(5);
    for (Op& op : transaction) {
      op = {dice.Pick({kAdd, kUpdate, kUpsert, kUpsert, kRemove}),
            {p, dice.Below(4), number + dice.Below(20)}};
      if (with_notes && dice.OneIn(2)) op.row.emplace_back(std::string(dice.Below(30), 'n'));
    }
  }
  return batch;
}

TEST(Crashes, AtRandomMomentsLoseNoAcknowledgedWriteAndRepeatNone) {
  constexpr int kBatches = 100;
  for (uint64_t seed = 1; seed <= 20; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    GridOptions options = EagerCheckpoints(seed);
    options.nodes = 1 + (seed % 3);
    TextGrid grid(options);
    grid.Run(
        "create table t (p int, id int, v int, primary key (p, id)) partition by (p) "
        "version by (v)");
    SchemaPtr table = grid.Describe("t");
    Model model;
    PipelinedWriter writer(grid);
    for (int number = 0; number < kBatches; ++number) {
      if (number == kBatches / 2) {
        grid.Run("alter table t add column note text");
        table = grid.Describe("t");
      }
      const std::vector<Ops> batch = RandomBatch(number, number >= kBatches / 2, dice);
      const auto refused = [&](const Ops& transaction) { return !model.Apply(transaction); };
      writer.Write(BatchOf(*table, batch), std::ranges::count_if(batch, refused));
      RunAWhile(grid, dice);
      ASSERT_TRUE(IsOk(grid.failure()));
      if (dice.OneIn(5)) writer.CrashAndResend();
    }
    ASSERT_TRUE(grid.simulator().RunUntil([&] { return writer.unanswered() == 0; }));
    writer.CrashAndResend();
    ASSERT_EQ(grid.Rows(), model.Rows());
    EXPECT_GT(grid.Count(Counter::kCheckpoints), 0);
  }
}

TEST(Crashes, DuringAScriptThatIsThenRetriedApplyItOnce) {
  uint64_t answered_from_receipts = 0;
  for (uint64_t seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    GridOptions options = EagerCheckpoints(seed);
    options.nodes = 2;
    TextGrid grid(options);
    const std::string script =
        "drop table if exists t; create table t (id int primary key, n int);"
        "insert into t (id, n) values (1, 0), (2, 0), (3, 0), (4, 0); update t set n = n + id;"
        "alter table t add column m int; update t set m = n, n = n * 10;"
        "update t set n = n + 1 where id = 1 and n = 10 expect 1";
    for (int crashes = 0; crashes < 4; ++crashes) {
      grid.gateway().RunSql({script, Try(1)}, [](const SqlResponse& /*lost*/) {});
      RunAWhile(grid, dice);
      grid.CrashAndRestart();
    }
    grid.Run(script, Try(1));
    ASSERT_THAT(grid.Rows(), ElementsAre("1 11 1", "2 20 2", "3 30 3", "4 40 4"));
    answered_from_receipts += grid.Count(Counter::kRetries);
  }
  EXPECT_GT(answered_from_receipts, 40);
}

}  // namespace
}  // namespace livegrid::test
