// What only a disk can do to a journal and a data directory.
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <map>
#include <optional>
#include <tuple>

#include "lvc-node/adapters/data_directory.h"
#include "lvc-node/adapters/file.h"
#include "tests/lvc-node/adapters/journal_fixture.h"

namespace livegrid::test {
namespace {

namespace fs = std::filesystem;
using node::DataDirectory;
using Use = DataDirectory::Use;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr size_t kSegmentBytes = 1'000'000;
constexpr size_t kSectorBytes = 512;
constexpr size_t kLabelBytes = 32;

void WriteFile(const fs::path& path, std::string_view bytes) { std::ofstream(path) << bytes; }

void FlipBit(const fs::path& path, size_t offset) {
  std::string bytes = Unwrap(node::ReadFile(path));
  bytes.at(offset) ^= 0x10;
  WriteFile(path, bytes);
}

void Blank(const fs::path& path, size_t offset, size_t size) {
  WriteFile(path, Unwrap(node::ReadFile(path)).replace(offset, size, size, '\0'));
}

std::map<std::string, std::string> Contents(const fs::path& directory) {
  std::map<std::string, std::string> files;
  for (const fs::path& path : Unwrap(node::ListDirectory(directory))) {
    files[path.filename()] = Unwrap(node::ReadFile(path));
  }
  return files;
}

class DiskJournalTest : public JournalFixture {
 protected:
  void SetUp() override { ASSERT_TRUE(IsOk(Reopen())); }
  absl::Status Reopen() { return OpenOnDisk(kSegmentBytes); }

  // Without Close the files are as kill -9 would leave them. Oldest first.
  std::vector<fs::path> CloseAndList() {
    journal.reset();
    std::vector<fs::path> files = Unwrap(node::ListDirectory(directory.path() / "journal"));
    std::ranges::sort(files);
    return files;
  }

  // Where the next append will begin, since it overwrites only zeros.
  size_t EndOfAppends() const {
    const fs::path newest =
        std::ranges::max(Unwrap(node::ListDirectory(directory.path() / "journal")));
    return (Unwrap(node::ReadFile(newest)).find_last_not_of('\0') / 32 * 32) + 32;
  }

  fs::path CheckpointOfA() const { return directory.path() / "checkpoints/0000.checkpoint"; }

  // Closes the journal, whose last write started a segment, and opens copies of its directory as a
  // crash at each step of that would have left it. `check` is told whether the segment is there.
  void ForEachCutOfTheLastHeader(absl::FunctionRef<void(bool whole)> check) {
    const std::vector<fs::path> files = CloseAndList();
    const fs::path& previous = files.at(files.size() - 2);
    const TemporaryDirectory original;
    fs::copy(directory.path(), original.path(), fs::copy_options::recursive);
    for (const int steps_undone : {0, 1, 2}) {
      SCOPED_TRACE(steps_undone);
      journal.reset();
      fs::remove_all(directory.path());
      fs::copy(original.path(), directory.path(), fs::copy_options::recursive);
      if (steps_undone >= 1) fs::resize_file(previous, fs::file_size(previous) - kLabelBytes);
      if (steps_undone == 2) fs::rename(files.back(), fs::path(files.back()) += ".tmp");
      for (int start = 0; start < 2; ++start) {
        ASSERT_TRUE(IsOk(Reopen()));
        check(steps_undone < 2);
      }
    }
  }
};

TEST_F(DiskJournalTest, AnAppendThatIsCutShortIsDroppedWhole) {
  for (const size_t cut : {1, 30'000, 79'990, 80'020}) {
    const uint64_t head = Head(kA) + 1;
    Append(kA, 1);
    ASSERT_TRUE(IsOk(journal->Append(
        std::array{Record(kA, head + 1, {.size = 40'000}), Record(kB, 1, {.size = 40'000})})));
    const size_t end = EndOfAppends();
    fs::resize_file(CloseAndList().back(), end - cut);
    ASSERT_TRUE(IsOk(Reopen())) << cut;
    EXPECT_EQ(Sequences(kA).size(), head);
    EXPECT_EQ(Head(kB), 0);
  }
}

TEST_F(DiskJournalTest, APowerLossKeepsTheAppendsBeforeTheFirstSectorThatItLost) {
  constexpr size_t kParcelBytes = kLabelBytes + 1024;
  for (size_t lost = 0; lost < 3 * kParcelBytes; lost += 400) {
    Append(kA, 1);
    ASSERT_TRUE(IsOk(journal->Sync()));
    const uint64_t synced = Head(kA);
    const size_t begin = EndOfAppends();
    Append(kA, 3, {.size = 1024});
    const size_t first = std::max(begin, (begin + lost) / kSectorBytes * kSectorBytes);
    Blank(CloseAndList().back(), first, kSectorBytes - (first % kSectorBytes));
    ASSERT_TRUE(IsOk(Reopen())) << lost;
    EXPECT_EQ(Sequences(kA).size(), synced + ((first - begin) / kParcelBytes)) << lost;
  }
}

TEST_F(DiskJournalTest, ABlankSectorInWhatWasSyncedIsDamage) {
  const size_t begin = EndOfAppends();
  Append(kA, 1, {.size = 4096});
  ASSERT_TRUE(IsOk(journal->Sync()));
  Append(kA, 1);
  const fs::path file = CloseAndList().back();
  const std::string whole = Unwrap(node::ReadFile(file));
  for (const size_t first : {begin, 2 * kSectorBytes}) {
    Blank(file, first, kSectorBytes - (first % kSectorBytes));
    EXPECT_THAT(ErrorOf(Reopen()), HasSubstr("fails its checksum")) << first;
    WriteFile(file, whole);
  }
}

TEST_F(DiskJournalTest, AFlippedBitEvenInTheLastAppendIsAnErrorAndNotAShorterLog) {
  Append(kA, 2, {.size = 600});
  const size_t end = EndOfAppends();
  const fs::path file = CloseAndList().back();
  fs::resize_file(file, end);
  for (size_t offset = 0; offset < end; offset += 7) {
    FlipBit(file, offset);
    EXPECT_TRUE(absl::IsDataLoss(Reopen())) << offset;
    FlipBit(file, offset);
  }
  ASSERT_TRUE(IsOk(Reopen()));
  EXPECT_EQ(Head(kA), 2);
}

TEST_F(DiskJournalTest, DamageToAnOlderSegmentOrToItsPlacesFailsTheRead) {
  Append(kA, 10);
  ASSERT_TRUE(IsOk(Reopen()));
  const size_t end_of_places = EndOfAppends();
  const std::vector<fs::path> files = CloseAndList();
  ASSERT_TRUE(IsOk(Reopen()));
  const auto expect_found = [&](const fs::path& file, size_t offset) {
    FlipBit(file, offset);
    EXPECT_TRUE(absl::IsDataLoss(Read(kA).status())) << file << " at " << offset;
    FlipBit(file, offset);
  };
  expect_found(files[0], 5000);
  for (size_t back = 32; back < 64; ++back) expect_found(files[1], end_of_places - back);
  EXPECT_EQ(Sequences(kA).size(), 10);
}

TEST_F(DiskJournalTest, AMissingSegmentIsNamedEvenIfItIsTheNewest) {
  for (int i = 0; i < 3; ++i) {
    ASSERT_TRUE(IsOk(Reopen()));
    Append(kA, 1);
  }
  const std::vector<fs::path> files = CloseAndList();
  for (const fs::path& lost : {files[1], files[2]}) {
    fs::rename(lost, directory.path() / "aside");
    EXPECT_THAT(ErrorOf(Reopen()), HasSubstr(lost.filename().native() + " is missing"));
    fs::rename(directory.path() / "aside", lost);
  }
  WriteFile(files[2], "");
  ASSERT_TRUE(IsOk(Reopen()));
  EXPECT_THAT(Sequences(kA), ElementsAre(1, 2));
}

TEST_F(DiskJournalTest, TheNewestSegmentIsMissedEvenIfACrashCameBeforeTheEndMark) {
  Append(kA, 1);
  ASSERT_TRUE(IsOk(dynamic_cast<node::DiskJournal&>(*journal).Close()));
  const std::vector<fs::path> files = CloseAndList();
  ASSERT_EQ(files.size(), 2);
  fs::resize_file(files[0], fs::file_size(files[0]) - kLabelBytes);
  ASSERT_TRUE(IsOk(Reopen()));
  Append(kA, 1);
  fs::remove(CloseAndList().back());
  EXPECT_THAT(ErrorOf(Reopen()), HasSubstr(files[1].filename().native() + " is missing"));
}

TEST_F(DiskJournalTest, CuttingADamagedAppendOffKeepsThoseBeforeIt) {
  Append(kA, 2);
  const size_t begin = EndOfAppends();
  Append(kA, 1);
  const fs::path file = CloseAndList().back();
  FlipBit(file, begin + 100);
  EXPECT_THAT(ErrorOf(Reopen()), HasSubstr(fmt::format("at byte {} ", begin)));
  fs::resize_file(file, begin);
  ASSERT_TRUE(IsOk(Reopen()));
  EXPECT_THAT(Sequences(kA), ElementsAre(1, 2));
}

TEST_F(DiskJournalTest, OneThatACheckpointShowsToBeDamagedIsLeftAsItWas) {
  Append(kA, 3, {.size = 4096});
  ASSERT_TRUE(IsOk(Checkpoint(kA, 3)));
  const fs::path file = CloseAndList().back();
  const auto expect_refused_untouched = [&] {
    const auto before = Contents(file.parent_path());
    EXPECT_TRUE(absl::IsDataLoss(Reopen()));
    EXPECT_TRUE(Contents(file.parent_path()) == before);
  };
  Blank(file, 2 * kSectorBytes, kSectorBytes);
  expect_refused_untouched();
  WriteFile(file, "");
  expect_refused_untouched();
}

TEST_F(DiskJournalTest, AnyFlippedOrMissingByteOfACheckpointIsFound) {
  Append(kA, 1);
  ASSERT_TRUE(IsOk(Checkpoint(kA, 1, {"first", "", "third"})));
  const std::string whole = Unwrap(node::ReadFile(CheckpointOfA()));
  for (size_t offset = 0; offset < whole.size(); ++offset) {
    WriteFile(CheckpointOfA(), whole);
    FlipBit(CheckpointOfA(), offset);
    EXPECT_TRUE(absl::IsDataLoss(Load(kA).status())) << "flipped at " << offset;
    WriteFile(CheckpointOfA(), whole.substr(0, offset));
    EXPECT_TRUE(absl::IsDataLoss(Load(kA).status())) << "cut at " << offset;
  }
}

TEST_F(DiskJournalTest, UnfinishedCheckpointsLeaveNoFiles) {
  const fs::path checkpoints = directory.path() / "checkpoints";
  EXPECT_FALSE(Checkpoint(kA, 9, {"ahead of the head"}).ok());
  EXPECT_TRUE(fs::is_empty(checkpoints));
  WriteFile(checkpoints / "0000.checkpoint.7.tmp", "left by a crash");
  ASSERT_TRUE(IsOk(Reopen()));
  EXPECT_TRUE(fs::is_empty(checkpoints));
}

TEST_F(DiskJournalTest, RefusesToOpenWithoutItsCheckpointOrItsRecords) {
  Append(kA, 2);
  ASSERT_TRUE(IsOk(Checkpoint(kA, 2)));
  Trim(kKeepNothing);
  fs::rename(CheckpointOfA(), directory.path() / "aside");
  EXPECT_THAT(ErrorOf(Reopen()), HasSubstr("files of partition 0 are missing"));
  fs::rename(directory.path() / "aside", CheckpointOfA());
  fs::remove_all(directory.path() / "journal");
  is_new = true;
  EXPECT_THAT(ErrorOf(Reopen()), HasSubstr("files of partition 0 are missing"));
}

TEST_F(DiskJournalTest, ACrashDuringAResetLeavesTheOldContentsOrNothing) {
  for (const uint64_t after : {0, 2, 50}) {
    Reset(kA, 0);
    Append(kA, 3);
    ASSERT_TRUE(IsOk(Checkpoint(kA, 2, {"old"})));
    const std::string not_yet_removed = Unwrap(node::ReadFile(CheckpointOfA()));
    Reset(kA, after);
    WriteFile(CheckpointOfA(), not_yet_removed);
    ForEachCutOfTheLastHeader([&](bool whole) {
      EXPECT_EQ(IsEmptied(kA), whole);
      EXPECT_EQ(fs::exists(CheckpointOfA()), !whole);
      if (whole) return;
      EXPECT_THAT(Sequences(kA), ElementsAre(1, 2, 3));
      EXPECT_EQ(Unwrap(Load(kA)), (Loaded{2, {"old"}}));
    });
  }
}

TEST_F(DiskJournalTest, ACrashDuringATruncationKeepsOrDropsAllItsRecords) {
  Append(kA, 3);
  ASSERT_TRUE(IsOk(journal->Truncate(kA, Sequence{1})));
  ForEachCutOfTheLastHeader([&](bool whole) { EXPECT_EQ(Sequences(kA).size(), whole ? 1 : 3); });
}

TEST_F(DiskJournalTest, AFillIsCompleteOnceItsCheckpointIsInPlace) {
  Reset(kA, 10);
  Append(kA, 2);
  ASSERT_TRUE(IsOk(Checkpoint(kA, 11, {"copy"})));
  ForEachCutOfTheLastHeader([&](bool) {
    EXPECT_EQ(Unwrap(Load(kA)), (Loaded{11, {"copy"}}));
    EXPECT_THAT(Sequences(kA, 10), ElementsAre(11, 12));
  });
  fs::remove(CheckpointOfA());
  EXPECT_TRUE(absl::IsDataLoss(Reopen()));
}

TEST_F(DiskJournalTest, ALostOrOutdatedCheckpointIsNotTakenForAnUnfinishedFill) {
  Append(kA, 10);
  ASSERT_TRUE(IsOk(Checkpoint(kA, 10, {"old"})));
  const std::string outdated = Unwrap(node::ReadFile(CheckpointOfA()));
  Reset(kA, 10);
  ASSERT_TRUE(IsOk(Checkpoint(kA, 10, {"copy"})));
  fs::remove(CheckpointOfA());
  EXPECT_TRUE(absl::IsDataLoss(Load(kA).status()));
  EXPECT_TRUE(absl::IsDataLoss(Reopen()));
  WriteFile(CheckpointOfA(), outdated);
  EXPECT_TRUE(absl::IsDataLoss(Reopen()));
  EXPECT_TRUE(fs::exists(CheckpointOfA()));
}

TEST_F(DiskJournalTest, RefusesAJournalFromBeforeTheResetThatItsCheckpointFollows) {
  Append(kA, 10);
  journal.reset();
  const TemporaryDirectory backup;
  fs::copy(directory.path() / "journal", backup.path());
  ASSERT_TRUE(IsOk(Reopen()));
  Reset(kA, 5);
  ASSERT_TRUE(IsOk(Checkpoint(kA, 5, {"copy"})));
  journal.reset();
  fs::remove_all(directory.path() / "journal");
  fs::copy(backup.path(), directory.path() / "journal");
  EXPECT_THAT(ErrorOf(Reopen()), HasSubstr("its checkpoint is newer than its journal"));
}

TEST_F(DiskJournalTest, AFailedResetIsFinal) {
  Append(kA, 1);
  fs::create_directory(CheckpointOfA());
  const absl::Status reset = journal->Reset(kA, Sequence{});
  EXPECT_THAT(ErrorOf(reset), HasSubstr("cannot remove"));
  EXPECT_EQ(journal->Append(std::array{Record(kB, 1)}), reset);
}

TEST_F(DiskJournalTest, AFullDiskLosesNothingThatWasSynced) {
  Append(kA, 2);
  ASSERT_TRUE(IsOk(Checkpoint(kA, 1, {"small"})));

  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit tight{.rlim_cur = 100'000, .rlim_max = usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &tight), 0);
  const absl::Status checkpoint = Checkpoint(kA, 2, {std::string(200'000, 'x')});
  const absl::Status append = journal->Append(std::array{Record(kA, 3, {.size = 200'000})});
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &usual), 0);
  ASSERT_NE(std::signal(SIGXFSZ, handler), SIG_ERR);

  EXPECT_THAT(ErrorOf(checkpoint), HasSubstr("File too large"));
  EXPECT_THAT(ErrorOf(append), HasSubstr("File too large"));
  EXPECT_EQ(journal->Sync(), append);
  ASSERT_TRUE(IsOk(Reopen()));
  EXPECT_THAT(Sequences(kA), ElementsAre(1, 2));
  EXPECT_THAT(Unwrap(Load(kA)).pieces, ElementsAre("small"));
}

TEST_F(DiskJournalTest, TrimGivesTheSpaceBack) {
  const auto file_bytes = [&] {
    uintmax_t bytes = 0;
    for (const fs::path& file : CloseAndList()) bytes += fs::file_size(file);
    EXPECT_TRUE(IsOk(Reopen()));
    return bytes;
  };
  Append(kA, 210, {.size = 50'000});
  ASSERT_TRUE(IsOk(Checkpoint(kA, 210)));
  EXPECT_GT(file_bytes(), 8'000'000);
  Trim({.bytes = 2'000'000});
  EXPECT_LT(file_bytes(), 5'000'000);
  Trim(kKeepNothing);
  EXPECT_LT(file_bytes(), 10'000);
}

TEST_F(DiskJournalTest, ALargeAppendIsWrittenOnce) {
  const auto bytes_written = [] {
    std::ifstream io("/proc/self/io");
    std::string label;
    uint64_t bytes = 0;
    io >> label >> bytes >> label >> bytes;
    return label == "wchar:" ? std::optional(bytes) : std::nullopt;
  };
  const std::optional<uint64_t> before = bytes_written();
  if (!before) GTEST_SKIP() << "this kernel does not count a process's writes";
  for (int i = 0; i < 100; ++i) {
    for (const PartitionId partition : {kA, kB, kC}) Append(partition, 1, {.size = 50'000});
  }
  for (const PartitionId partition : {kA, kB, kC}) ASSERT_TRUE(IsOk(Checkpoint(partition, 100)));
  Trim(kKeepNothing);
  EXPECT_LT(*bytes_written() - *before, 1.01 * 300 * 50'000);
}

TEST(DataDirectoryTest, IsCreatedAndKeepsTheMapAndTheJournal) {
  const TemporaryDirectory root;
  const fs::path path = root.path() / "new/nested/";
  {
    const DataDirectory data = Unwrap(DataDirectory::Open(path));
    EXPECT_FALSE(Unwrap(data.LoadMap()).has_value());
    ASSERT_TRUE(IsOk(data.SaveMap(Buffer("the first map"))));
    ASSERT_TRUE(IsOk(data.SaveMap(Buffer("second"))));
    ASSERT_TRUE(IsOk(Unwrap(data.OpenJournal(2))->Append(std::array{Record(kB, 1)})));
  }
  const DataDirectory data = Unwrap(DataDirectory::Open(path));
  EXPECT_EQ(Unwrap(data.LoadMap())->view(), "second");
  EXPECT_THAT(ErrorOf(data.OpenJournal(16)), HasSubstr("has 2 partitions, not 16"));
  EXPECT_EQ(Unwrap(data.OpenJournal(2))->Head(kB), Sequence{1});
}

TEST(DataDirectoryTest, ANodeKeepsItsOwnIdFromItsFirstOpening) {
  const TemporaryDirectory root;
  const auto open = [&](const char* name, Use use) {
    return Unwrap(DataDirectory::Open(root.path() / name, use));
  };
  const NodeId id = open("north", Use::kNode).node_id();
  EXPECT_NE(id, kNoNode);
  EXPECT_NE(open("south", Use::kNode).node_id(), id);
  EXPECT_EQ(open("single", Use::kServe).node_id(), kNoNode);
  {
    const DataDirectory data = open("north", Use::kNode);
    EXPECT_EQ(data.node_id(), id);
    EXPECT_FALSE(Unwrap(data.LoadMap()).has_value());
    ASSERT_TRUE(IsOk(data.OpenJournal(1)));
  }
  EXPECT_EQ(open("north", Use::kRecovery).node_id(), id);
  EXPECT_EQ(Unwrap(node::ReadFile(root.path() / "north/FORMAT")),
            fmt::format("livegrid data directory, format 1\nnode {}\n", Raw(id)));
}

TEST(DataDirectoryTest, IsRefusedUntouchedForAnotherUse) {
  const std::vector<std::tuple<Use, Use, std::string>> cases = {
      {Use::kServe, Use::kNode, "belongs to \"livegrid serve\""},
      {Use::kServe, Use::kRecovery, "belongs to \"livegrid serve\""},
      {Use::kNode, Use::kServe, "belongs to a node of a cluster"},
  };
  for (const auto& [made_for, opened_for, error] : cases) {
    const TemporaryDirectory root;
    ASSERT_TRUE(IsOk(DataDirectory::Open(root.path(), made_for)));
    const auto before = Contents(root.path());
    EXPECT_THAT(ErrorOf(DataDirectory::Open(root.path(), opened_for)), HasSubstr(error));
    EXPECT_EQ(Contents(root.path()), before);
  }
}

TEST(DataDirectoryTest, RecoveryCreatesNothing) {
  const TemporaryDirectory root;
  EXPECT_THAT(ErrorOf(DataDirectory::Open(root.path() / "typo", Use::kRecovery)),
              HasSubstr("No such file"));
  EXPECT_THAT(ErrorOf(DataDirectory::Open(root.path(), Use::kRecovery)),
              HasSubstr("is not the data directory of a node"));
  EXPECT_TRUE(fs::is_empty(root.path()));
}

TEST(DataDirectoryTest, OnlyABootAfterAnUnsyncedRunThatDidNotEndMayLoseWrites) {
  const TemporaryDirectory root;
  const DataDirectory data = Unwrap(DataDirectory::Open(root.path(), Use::kNode));
  ASSERT_TRUE(IsOk(data.MarkUnsynced(false)));
  EXPECT_FALSE(Unwrap(data.MayHaveLostWrites()));
  const auto journal = Unwrap(data.OpenJournal(1));
  for (const bool next_run_is_unsynced : {true, false}) {
    for (const char* other_boot : {"00000000-0000-0000-0000-000000000000", ""}) {
      WriteFile(root.path() / "UNSYNCED", other_boot);
      EXPECT_TRUE(Unwrap(data.MayHaveLostWrites()));
      ASSERT_TRUE(IsOk(data.MarkUnsynced(next_run_is_unsynced)));
      EXPECT_FALSE(Unwrap(data.MayHaveLostWrites()));
      EXPECT_EQ(fs::exists(root.path() / "UNSYNCED"), next_run_is_unsynced);
    }
  }
}

TEST(DataDirectoryTest, HasOneOpenerAtATime) {
  const TemporaryDirectory root;
  {
    const DataDirectory first = Unwrap(DataDirectory::Open(root.path()));
    EXPECT_THAT(ErrorOf(DataDirectory::Open(root.path())), HasSubstr("in use by another server"));
  }
  EXPECT_TRUE(IsOk(DataDirectory::Open(root.path())));
}

TEST(DataDirectoryTest, LeavesUntouchedWhatItCannotRead) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"notes.tmp", "mine", "is not a Livegrid data directory"},
      {"FORMAT", "another program's", "is not a Livegrid data directory"},
      {"FORMAT", "livegrid data directory, format 2\n", "has format version 2"},
      {"FORMAT", "livegrid data directory, format 1\nnode 12x\n", "is damaged"},
      {"FORMAT", "livegrid data directory, format 1\nnode 0\n", "is damaged"},
  };
  for (const auto& [name, text, error] : cases) {
    const TemporaryDirectory root;
    WriteFile(root.path() / name, text);
    EXPECT_THAT(ErrorOf(DataDirectory::Open(root.path())), HasSubstr(error));
    EXPECT_THAT(ErrorOf(DataDirectory::Open(root.path() / name)), HasSubstr("Not a directory"));
    EXPECT_THAT(Contents(root.path()), ElementsAre(testing::Pair(name, text)));
  }
}

TEST(DataDirectoryTest, OpensAfterAFirstStartThatWasCutShort) {
  const TemporaryDirectory root;
  fs::create_directory(root.path() / "lost+found");
  WriteFile(root.path() / "FORMAT.tmp", "livegrid da");
  const DataDirectory data = Unwrap(DataDirectory::Open(root.path()));
  fs::create_directory(root.path() / "journal");
  WriteFile(root.path() / "journal/0000000001.segment.tmp", "half");
  EXPECT_TRUE(IsOk(data.OpenJournal(1)));
}

TEST(DataDirectoryTest, FindsAnyFlippedByteOfTheMap) {
  const TemporaryDirectory root;
  const DataDirectory data = Unwrap(DataDirectory::Open(root.path()));
  ASSERT_TRUE(IsOk(data.SaveMap(Buffer("a map"))));
  const fs::path file = root.path() / "cluster-map";
  for (size_t offset = 0; offset < fs::file_size(file); ++offset) {
    FlipBit(file, offset);
    EXPECT_THAT(ErrorOf(data.LoadMap()), HasSubstr("cluster-map\" is damaged")) << offset;
    FlipBit(file, offset);
  }
}

}  // namespace
}  // namespace livegrid::test
