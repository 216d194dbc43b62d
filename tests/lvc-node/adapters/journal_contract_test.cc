// What every Journal promises.
#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <random>
#include <thread>

#include "tests/lvc-node/adapters/journal_fixture.h"
#include "tests/support/memory_journal.h"

namespace livegrid::test {
namespace {

using std::chrono::minutes;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class JournalContract : public JournalFixture, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "Memory") journal = std::make_unique<MemoryJournal>(kPartitionCount);
    Restart();
  }

  void Restart() {
    if (GetParam() == "Memory") {
      dynamic_cast<MemoryJournal&>(*journal).Crash();
    } else {
      ASSERT_TRUE(IsOk(OpenOnDisk(8000)));
    }
  }

  void SyncAndRestart() {
    ASSERT_TRUE(IsOk(journal->Sync()));
    Restart();
  }

  bool IsTrimmed(PartitionId partition, uint64_t sequence) const {
    return absl::IsOutOfRange(Read(partition, sequence - 1, sequence).status());
  }
};

INSTANTIATE_TEST_SUITE_P(, JournalContract, testing::Values("Memory", "Disk"),
                         [](const auto& info) { return info.param; });

TEST_P(JournalContract, StartsEmpty) {
  EXPECT_EQ(Head(kA), 0);
  EXPECT_THAT(Sequences(kA), IsEmpty());
  EXPECT_EQ(Unwrap(Load(kA)), Loaded{});
  EXPECT_THAT(Trim(kKeepNothing), IsEmpty());
}

TEST_P(JournalContract, SyncedRecordsOfAnySizeComeBackAlignedAfterARestart) {
  const std::vector records = {Record(kB, 1, {.size = 88}), Record(kA, 1),
                               Record(kB, 2, {.size = 3'000'000}), Record(kB, 3)};
  ASSERT_TRUE(IsOk(journal->Append(records)));
  SyncAndRestart();
  EXPECT_THAT((std::array{Head(kA), Head(kB), Head(kC)}), ElementsAre(1, 3, 0));
  for (const ChangeRecord& record : records) {
    const Buffer read = Unwrap(Read(record.partition(), Raw(record.sequence()) - 1)).at(0).bytes();
    EXPECT_TRUE(read.view() == record.bytes().view());
    EXPECT_EQ(reinterpret_cast<uintptr_t>(read.data()) % 8, 0);
  }
}

TEST_P(JournalContract, ReadStopsAtTheLastTheHeadOrTheByteLimit) {
  Append(kA, 20);
  EXPECT_THAT(Sequences(kA, 6, 10), ElementsAre(7, 8, 9, 10));
  EXPECT_THAT(Sequences(kA, 18, 99), ElementsAre(19, 20));
  EXPECT_THAT(Sequences(kA, 6, 20, 0), ElementsAre(7));
  EXPECT_THAT(Sequences(kA, 6, 20, 1999), ElementsAre(7, 8));
  EXPECT_THAT(Sequences(kA, 6, 20, 2000), ElementsAre(7, 8, 9));
  EXPECT_THAT(Sequences(kA, 6, 6), IsEmpty());
  EXPECT_THAT(Sequences(kA, 25), IsEmpty());
}

TEST_P(JournalContract, AGapFailsTheWholeAppendAndEveryLaterWrite) {
  EXPECT_THAT(ErrorOf(journal->Append(std::array{Record(kA, 1), Record(kB, 2)})),
              HasSubstr("record 2 of partition 1 does not follow"));
  EXPECT_EQ(Head(kA), 0);
  EXPECT_FALSE(journal->Append(std::array{Record(kA, 1)}).ok());
  EXPECT_FALSE(journal->Sync().ok());
}

TEST_P(JournalContract, TruncationIsDurableAndMakesRoomForOtherRecords) {
  Append(kA, 30);
  Append(kB, 2);
  ASSERT_TRUE(IsOk(Checkpoint(kA, 3)));
  EXPECT_THAT(ErrorOf(journal->Truncate(kA, Sequence{2})), HasSubstr("checkpoint is at 3"));
  ASSERT_TRUE(IsOk(journal->Truncate(kA, Sequence{4})));
  ASSERT_TRUE(IsOk(journal->Truncate(kB, Sequence{9})));
  Restart();
  EXPECT_THAT(Sequences(kA), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(Sequences(kB), ElementsAre(1, 2));

  Append(kA, 2, {.epoch = 2});
  SyncAndRestart();
  std::vector<uint32_t> epochs;
  for (const ChangeRecord& record : Unwrap(Read(kA))) epochs.push_back(Raw(record.epoch()));
  EXPECT_THAT(epochs, ElementsAre(1, 1, 1, 1, 2, 2));
}

TEST_P(JournalContract, ACheckpointBecomesCurrentAtCommitWithItsRecords) {
  const Loaded first{.sequence = 2, .pieces = {"one", "", std::string(2'500'000, 'x')}};
  Append(kA, 3);
  ASSERT_TRUE(IsOk(Checkpoint(kA, 2, first.pieces)));
  {
    const auto abandoned = Unwrap(journal->StartCheckpoint(kA, Sequence{3}));
    ASSERT_TRUE(IsOk(abandoned->Add(Buffer("never"))));
    EXPECT_EQ(Unwrap(Load(kA)), first);
  }
  Restart();
  EXPECT_GE(Head(kA), 2);
  EXPECT_EQ(Unwrap(Load(kA)), first);
  EXPECT_EQ(Unwrap(Load(kB)), Loaded{});
  EXPECT_EQ(journal->LoadCheckpoint(kA, [](const Buffer&) { return Aborted("no"); }).status(),
            Aborted("no"));

  ASSERT_TRUE(IsOk(Checkpoint(kA, 2, {"two"})));
  EXPECT_THAT(ErrorOf(Checkpoint(kA, 1)), HasSubstr("its checkpoint is at 2"));
  EXPECT_THAT(ErrorOf(Checkpoint(kA, 4)), HasSubstr("its head at"));
  EXPECT_THAT(Unwrap(Load(kA)).pieces, ElementsAre("two"));
}

TEST_P(JournalContract, TrimWaitsForCheckpointsAndTheHeadSurvivesIt) {
  Append(kA, 20);
  Append(kB, 20);
  EXPECT_THAT(Trim(kKeepNothing), ElementsAre(kA, kB));
  EXPECT_EQ(Sequences(kA).size(), 20);

  ASSERT_TRUE(IsOk(Checkpoint(kA, 20)));
  ASSERT_TRUE(IsOk(Checkpoint(kB, 10)));
  EXPECT_THAT(Trim(kKeepNothing), ElementsAre(kB));
  EXPECT_TRUE(IsTrimmed(kA, 20));
  EXPECT_EQ(Sequences(kB, 10).size(), 10);

  ASSERT_TRUE(IsOk(Checkpoint(kB, 20)));
  EXPECT_THAT(Trim(kKeepNothing), IsEmpty());
  Restart();
  EXPECT_THAT((std::array{Head(kA), Head(kB)}), ElementsAre(20, 20));
  EXPECT_TRUE(IsTrimmed(kB, 20));
  EXPECT_THAT(Sequences(kB, 20), IsEmpty());
  Append(kB, 1);
  EXPECT_THAT(Sequences(kB, 20), ElementsAre(21));
}

TEST_P(JournalContract, TrimKeepsTheNewestBytes) {
  Append(kA, 50);
  SyncAndRestart();
  EXPECT_THAT(Trim({.bytes = 50'000}), IsEmpty());
  ASSERT_TRUE(IsOk(Checkpoint(kA, 50)));
  EXPECT_THAT(Trim({.bytes = 20'000}), IsEmpty());
  EXPECT_TRUE(IsTrimmed(kA, 20));
  EXPECT_EQ(Sequences(kA, 30).size(), 20);
}

TEST_P(JournalContract, TrimKeepsTheYoungestRecords) {
  Append(kA, 2);
  Append(kA, 2, {.time = kStart + minutes(30)});
  ASSERT_TRUE(IsOk(Checkpoint(kA, 4)));
  Restart();
  const node::Retention hour{.age = minutes(60)};
  Trim(hour, kStart + minutes(59));
  EXPECT_THAT(Sequences(kA), ElementsAre(1, 2, 3, 4));
  Trim(hour, kStart + minutes(61));
  EXPECT_TRUE(IsTrimmed(kA, 2));
  EXPECT_THAT(Sequences(kA, 2), ElementsAre(3, 4));
  Trim(hour, kStart + minutes(91));
  EXPECT_TRUE(IsTrimmed(kA, 4));
}

TEST_P(JournalContract, StartFollowsTrimming) {
  Append(kA, 50);
  EXPECT_EQ(Start(kA), 0);
  ASSERT_TRUE(IsOk(Checkpoint(kA, 50)));
  Trim({.bytes = 20'000});
  EXPECT_TRUE(IsTrimmed(kA, Start(kA)));
  EXPECT_EQ(Start(kA) + Sequences(kA, Start(kA)).size(), 50);
}

TEST_P(JournalContract, AResetToZeroEmptiesOnePartitionDurably) {
  Append(kA, 30);
  Append(kB, 2);
  ASSERT_TRUE(IsOk(Checkpoint(kA, 20, {"old"})));
  ASSERT_TRUE(IsOk(Checkpoint(kC, 0, {"of no records"})));
  Reset(kA, 0);
  Reset(kC, 0);
  for (int round = 0; round < 2; ++round, Restart()) {
    EXPECT_TRUE(IsEmptied(kA));
    EXPECT_TRUE(IsEmptied(kC));
    EXPECT_THAT(Sequences(kA), IsEmpty());
    EXPECT_THAT(Sequences(kB), ElementsAre(1, 2));
  }
  Append(kA, 1, {.epoch = 2});
  SyncAndRestart();
  EXPECT_THAT(Unwrap(Read(kA)), ElementsAre(testing::Property(&ChangeRecord::epoch, Epoch{2})));
}

TEST_P(JournalContract, AFilledPartitionLastsOnceItHasACheckpoint) {
  for (const uint64_t after : {5, 40, 7}) {
    Append(kA, 12);
    Reset(kA, after);
    EXPECT_THAT((std::array{Start(kA), Head(kA)}), ElementsAre(after, after));
    EXPECT_EQ(Unwrap(Load(kA)), Loaded{});
    EXPECT_TRUE(IsTrimmed(kA, after));
    EXPECT_FALSE(Checkpoint(kA, after - 1).ok());
    EXPECT_FALSE(journal->Truncate(kA, Sequence{after - 1}).ok());

    const auto copy = Unwrap(journal->StartCheckpoint(kA, Sequence{after + 1}));
    ASSERT_TRUE(IsOk(copy->Add(Buffer("copy"))));
    EXPECT_THAT(ErrorOf(copy->Commit()), HasSubstr("its head at"));
    Append(kA, 2);
    ASSERT_TRUE(IsOk(copy->Commit()));
    Restart();
    EXPECT_EQ(Unwrap(Load(kA)), (Loaded{after + 1, {"copy"}}));
    EXPECT_EQ(Start(kA), after);
    EXPECT_THAT(Sequences(kA, after), ElementsAre(after + 1, after + 2));
  }
}

TEST_P(JournalContract, AFillNeedsNoRecord) {
  Reset(kA, 9);
  ASSERT_TRUE(IsOk(Checkpoint(kA, 9, {"copy"})));
  Restart();
  EXPECT_EQ(Head(kA), 9);
  EXPECT_EQ(Unwrap(Load(kA)), (Loaded{9, {"copy"}}));
}

TEST_P(JournalContract, ARestartEmptiesAPartitionThatIsBeingFilled) {
  Append(kA, 10);
  ASSERT_TRUE(IsOk(Checkpoint(kA, 10, {"old"})));
  Reset(kA, 10);
  Append(kA, 20);
  SyncAndRestart();
  EXPECT_TRUE(IsEmptied(kA));
  Append(kA, 2);
  SyncAndRestart();
  EXPECT_THAT(Sequences(kA), ElementsAre(1, 2));
}

TEST_P(JournalContract, ACheckpointOfDroppedRecordsIsRefusedEvenOnceTheHeadIsBack) {
  for (const PartitionId partition : {kA, kB, kC}) Append(partition, 5);
  const auto reset = Unwrap(journal->StartCheckpoint(kA, Sequence{5}));
  const auto truncated = Unwrap(journal->StartCheckpoint(kB, Sequence{4}));
  const auto before_the_cut = Unwrap(journal->StartCheckpoint(kB, Sequence{3}));
  const auto elsewhere = Unwrap(journal->StartCheckpoint(kC, Sequence{5}));
  Reset(kA, 5);
  ASSERT_TRUE(IsOk(journal->Truncate(kB, Sequence{3})));
  Append(kB, 2);
  EXPECT_TRUE(absl::IsAborted(reset->Commit()));
  EXPECT_TRUE(absl::IsAborted(truncated->Commit()));
  EXPECT_TRUE(IsOk(before_the_cut->Commit()));
  EXPECT_TRUE(IsOk(elsewhere->Commit()));
}

TEST_P(JournalContract, TrimTakesDroppedRecordsAndLeavesThoseOfAFill) {
  Append(kA, 20);
  Append(kB, 20);
  Append(kC, 20);
  ASSERT_TRUE(IsOk(Checkpoint(kC, 20)));
  Reset(kA, 0);
  Reset(kB, 100);
  Append(kB, 20, {.time = kStart - minutes(600)});
  EXPECT_THAT(Trim(kKeepNothing), IsEmpty());
  EXPECT_EQ(Start(kC), 20);
  EXPECT_EQ(Sequences(kB, 100).size(), 20);

  ASSERT_TRUE(IsOk(Checkpoint(kB, 120)));
  EXPECT_THAT(Trim(kKeepNothing), IsEmpty());
  EXPECT_EQ(Start(kB), 120);
  Restart();
  EXPECT_THAT((std::array{Start(kB), Head(kB)}), ElementsAre(testing::Ge(100), 120));
  EXPECT_TRUE(IsEmptied(kA));
}

TEST_P(JournalContract, AReaderKeepsItsCheckpointWhenThatIsReplaced) {
  Append(kA, 2);
  ASSERT_TRUE(IsOk(Checkpoint(kA, 1, {"one", "two"})));
  const auto reader = Unwrap(journal->OpenCheckpoint(kA));
  ASSERT_TRUE(IsOk(Checkpoint(kA, 2, {"newer"})));
  EXPECT_EQ(Unwrap(reader->Next()).value().view(), "one");
  Reset(kA, 0);
  EXPECT_EQ(Unwrap(reader->Next()).value().view(), "two");
  EXPECT_FALSE(Unwrap(reader->Next()).has_value());
  EXPECT_FALSE(Unwrap(reader->Next()).has_value());
  EXPECT_EQ(reader->sequence(), Sequence{1});
}

TEST_P(JournalContract, RandomUseAgreesWithAModel) {
  struct Model {
    std::map<uint64_t, uint32_t> epochs;  // Of each record, by sequence.
    uint64_t head = 0;
    uint64_t floor = 0;
    bool filling = false;
    Loaded checkpoint;
  };
  std::mt19937 random(7);
  std::array<Model, kPartitionCount> models;
  int trimmed = 0;
  for (uint32_t step = 1; step <= 600; ++step) {
    SCOPED_TRACE(step);
    const auto partition = static_cast<PartitionId>(random() % kPartitionCount);
    Model& model = models[Raw(partition)];
    const uint64_t point = model.floor + (random() % (model.head - model.floor + 1));
    const uint64_t action = random() % 20;
    if (action == 0) {
      SyncAndRestart();
      std::ranges::replace_if(models, &Model::filling, Model{});
    } else if (action == 1) {
      const uint64_t after = (random() % 3) * (random() % 20);
      Reset(partition, after);
      model = {.head = after, .floor = after, .filling = after > 0};
    } else if (action < 5) {
      ASSERT_TRUE(IsOk(journal->Truncate(partition, Sequence{point})));
      model.head = point;
    } else if (action < 9) {
      model.checkpoint = {point, {std::to_string(step)}};
      model.floor = point;
      model.filling = false;
      ASSERT_TRUE(IsOk(Checkpoint(partition, point, model.checkpoint.pieces)));
    } else if (action < 12) {
      const uint64_t start = Start(partition);
      Trim({.bytes = random() % 20'000});
      trimmed += Start(partition) > start ? 1 : 0;
    } else {
      const Time time = kStart - minutes(random() % 8);
      Append(partition, 2, {.size = 88 + (8 * (random() % 500)), .time = time, .epoch = step});
      for (int i = 0; i < 2; ++i) model.epochs[++model.head] = step;
    }
    for (const PartitionId checked : {kA, kB, kC}) {
      const Model& expected = models[Raw(checked)];
      ASSERT_EQ(Unwrap(Load(checked)), expected.checkpoint);
      ASSERT_LE(Start(checked), expected.floor);
      uint64_t sequence = Start(checked);
      for (const ChangeRecord& record : Unwrap(Read(checked, sequence))) {
        ASSERT_EQ(Raw(record.epoch()), expected.epochs.at(++sequence));
      }
      ASSERT_EQ(sequence, expected.head);
    }
  }
  EXPECT_GT(trimmed, 0);
}

// Each round rewrites the end of the log in its own epoch, so a read that mixed two states of the
// log would show a falling epoch, and a stale checkpoint an epoch that its record does not have.
TEST_P(JournalContract, ReadsAndCheckpointsBesideTruncationsAndResetsSeeOneStateOfTheLog) {
  std::atomic<bool> finished = false;
  std::jthread appender([&] {
    for (uint32_t epoch = 1; epoch <= 60; ++epoch) {
      if (epoch % 4 == 0) Reset(kA, epoch % 8 == 0 ? 0 : 3);
      Append(kA, 10, {.epoch = epoch});
      const absl::Status cut = journal->Truncate(kA, Sequence{Head(kA) - 7});
      EXPECT_TRUE(cut.ok() || absl::IsFailedPrecondition(cut)) << cut;
    }
    finished = true;
  });
  const auto epoch_at = [&](uint64_t sequence) {
    const auto records = Read(kA, sequence - 1, sequence).value_or(std::vector<ChangeRecord>());
    return records.empty() ? "" : std::to_string(Raw(records[0].epoch()));
  };
  const auto expect_checkpoint_matches_log = [&] {
    const Loaded loaded = Unwrap(Load(kA));
    const std::string epoch = epoch_at(loaded.sequence);
    if (loaded.pieces.empty() || epoch.empty() || Unwrap(Load(kA)) != loaded) return;
    EXPECT_THAT(loaded.pieces, ElementsAre(epoch));
  };
  for (int round = 0; !finished; ++round, std::this_thread::yield()) {
    uint64_t sequence = Start(kA);
    const auto records = Read(kA, sequence);
    if (absl::IsOutOfRange(records.status())) continue;
    ASSERT_TRUE(IsOk(records));
    EXPECT_TRUE(std::ranges::is_sorted(*records, {}, &ChangeRecord::epoch));
    for (const ChangeRecord& record : *records) ASSERT_EQ(Raw(record.sequence()), ++sequence);

    const auto writer = Unwrap(journal->StartCheckpoint(kA, Sequence{sequence}));
    const std::string epoch = epoch_at(sequence);
    if (epoch.empty()) continue;
    ASSERT_TRUE(IsOk(writer->Add(Buffer(epoch))));
    const absl::Status done = writer->Commit();
    ASSERT_TRUE(done.ok() || absl::IsAborted(done) || absl::IsFailedPrecondition(done)) << done;
    expect_checkpoint_matches_log();
    if (round % 4 == 0) Trim(kKeepNothing);
  }
  appender.join();
  SyncAndRestart();
  expect_checkpoint_matches_log();
}

TEST_P(JournalContract, OneThreadAppendsWhileAnotherReadsCheckpointsAndTrims) {
  std::atomic<bool> finished = false;
  const std::jthread appender([&] {
    for (int i = 0; i < 100; ++i) {
      Append(kA, 3);
      EXPECT_TRUE(IsOk(journal->Sync()));
    }
    finished = true;
  });
  uint64_t seen = 0;
  for (bool last_round = false; !last_round; std::this_thread::yield()) {
    last_round = finished;
    for (const uint64_t sequence : Sequences(kA, seen)) ASSERT_EQ(sequence, ++seen);
    ASSERT_TRUE(IsOk(Checkpoint(kA, seen)));
    Trim(kKeepNothing);
  }
  EXPECT_EQ(seen, 300);
}

TEST(MemoryJournalTest, AFailedResetIsFinalAndDropsNothing) {
  MemoryJournal journal(1);
  ASSERT_TRUE(IsOk(journal.Append(std::array{Record(kA, 1)})));
  journal.FailSyncs(true);
  EXPECT_FALSE(journal.Reset(kA, Sequence{5}).ok());
  journal.FailSyncs(false);
  EXPECT_FALSE(journal.Sync().ok());
  EXPECT_EQ(journal.Head(kA), Sequence{1});
}

TEST(MemoryJournalTest, ACrashLosesWhatWasNotSyncedAndEndsAFailure) {
  MemoryJournal journal(1);
  ASSERT_TRUE(IsOk(journal.Append(std::array{Record(kA, 1)})));
  ASSERT_TRUE(IsOk(journal.Sync()));
  ASSERT_TRUE(IsOk(journal.Append(std::array{Record(kA, 2)})));
  journal.FailSyncs(true);
  EXPECT_FALSE(journal.Sync().ok());
  journal.FailSyncs(false);
  EXPECT_FALSE(journal.Sync().ok());
  journal.Crash();
  EXPECT_EQ(journal.Head(kA), Sequence{1});
  EXPECT_TRUE(IsOk(journal.Sync()));
}

}  // namespace
}  // namespace livegrid::test
