// What every Journal promises.
#include <algorithm>
#include <array>
#include <atomic>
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

INSTANTIATE_TEST_SUITE_P(, JournalContract, testing::Values("Memory", "Rocks"),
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

TEST_P(JournalContract, RandomUseKeepsEveryRecordAfterTheCheckpoint) {
  std::mt19937 random(7);
  std::array<std::vector<uint32_t>, kPartitionCount> epochs;  // Of each record, by sequence.
  std::array<uint64_t, kPartitionCount> checkpoints{};
  for (uint32_t step = 1; step <= 300; ++step) {
    SCOPED_TRACE(step);
    const size_t p = random() % kPartitionCount;
    const auto partition = static_cast<PartitionId>(p);
    const uint64_t point = checkpoints[p] + (random() % (epochs[p].size() - checkpoints[p] + 1));
    const uint64_t action = random() % 16;
    if (action == 0) {
      SyncAndRestart();
    } else if (action == 1) {
      ASSERT_TRUE(IsOk(journal->Truncate(partition, Sequence{point})));
      epochs[p].resize(point);
    } else if (action < 6) {
      ASSERT_TRUE(IsOk(Checkpoint(partition, point)));
      checkpoints[p] = point;
    } else if (action < 9) {
      Trim({.bytes = random() % 20'000});
    } else {
      Append(partition, 2, {.size = 88 + (8 * (random() % 500)), .epoch = step});
      epochs[p].insert(epochs[p].end(), 2, step);
    }
    const auto records = Unwrap(Read(partition, checkpoints[p]));
    ASSERT_EQ(checkpoints[p] + records.size(), epochs[p].size());
    for (const ChangeRecord& record : records) {
      ASSERT_EQ(Raw(record.epoch()), epochs[p].at(Raw(record.sequence()) - 1));
    }
  }
  EXPECT_TRUE(IsTrimmed(kA, 1));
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
