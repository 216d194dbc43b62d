#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "lvc-node/adapters/disk_journal.h"
#include "tests/support/status_matchers.h"
#include "tests/support/temporary_directory.h"

namespace livegrid::test {

inline constexpr size_t kPartitionCount = 3;
inline constexpr PartitionId kA{0};
inline constexpr PartitionId kB{1};
inline constexpr PartitionId kC{2};
inline constexpr Time kStart{std::chrono::hours(500'000)};
inline constexpr size_t kAll = std::numeric_limits<size_t>::max();
inline constexpr node::Retention kKeepNothing{.bytes = 0};

struct RecordSpec {
  size_t size = 1000;  // A multiple of 8, from 88.
  Time time = kStart;
  uint32_t epoch = 1;
};

inline ChangeRecord Record(PartitionId partition, uint64_t sequence, const RecordSpec& spec = {}) {
  constexpr size_t kOverhead = 81;  // The header, and a receipt with one refusal.
  const std::string filler(spec.size - kOverhead, static_cast<char>('a' + (sequence % 26)));
  const Receipt receipt{.outcome = {.refusals = {{0, Aborted("{}", filler)}}}};
  ByteWriter out;
  ChangeRecord::Write({partition, Epoch{spec.epoch}, Sequence{sequence}, spec.time}, {},
                      {&receipt, 1}, out);
  return Unwrap(ChangeRecord::Decode(out.Finish()));
}

// A journal in a temporary directory, and short ways to use it.
class JournalFixture : public testing::Test {
 protected:
  absl::Status OpenOnDisk(size_t segment_bytes) {
    journal.reset();
    LG_ASSIGN_OR_RETURN(journal,
                        node::OpenDiskJournal(directory.path(), std::exchange(is_new, false),
                                              kPartitionCount, {.bytes = segment_bytes}));
    return absl::OkStatus();
  }

  uint64_t Head(PartitionId partition) const { return Raw(journal->Head(partition)); }

  uint64_t Start(PartitionId partition) const { return Raw(journal->Start(partition)); }

  void Reset(PartitionId partition, uint64_t after) const {
    ASSERT_TRUE(IsOk(journal->Reset(partition, Sequence{after})));
  }

  // One call for each of `count` records.
  void Append(PartitionId partition, int count, const RecordSpec& spec = {}) const {
    for (int i = 0; i < count; ++i) {
      const ChangeRecord record = Record(partition, Head(partition) + 1, spec);
      ASSERT_TRUE(IsOk(journal->Append({&record, 1})));
    }
  }

  absl::StatusOr<std::vector<ChangeRecord>> Read(PartitionId partition, uint64_t after = 0,
                                                 uint64_t last = kAll,
                                                 size_t max_bytes = kAll) const {
    return journal->Read(partition, Sequence{after}, Sequence{last}, max_bytes);
  }

  std::vector<uint64_t> Sequences(PartitionId partition, uint64_t after = 0, uint64_t last = kAll,
                                  size_t max_bytes = kAll) const {
    std::vector<uint64_t> sequences;
    for (const ChangeRecord& record : Unwrap(Read(partition, after, last, max_bytes))) {
      sequences.push_back(Raw(record.sequence()));
    }
    return sequences;
  }

  absl::Status Checkpoint(PartitionId partition, uint64_t sequence,
                          const std::vector<std::string>& pieces = {}) const {
    LG_ASSIGN_OR_RETURN(const auto writer, journal->StartCheckpoint(partition, Sequence{sequence}));
    for (const std::string& piece : pieces) LG_RETURN_IF_ERROR(writer->Add(Buffer(piece)));
    return writer->Commit();
  }

  struct Loaded {
    uint64_t sequence = 0;
    std::vector<std::string> pieces;

    bool operator==(const Loaded&) const = default;
  };
  absl::StatusOr<Loaded> Load(PartitionId partition) const {
    Loaded loaded;
    const auto visit = [&](const Buffer& piece) {
      EXPECT_EQ(reinterpret_cast<uintptr_t>(piece.data()) % 8, 0);
      loaded.pieces.emplace_back(piece.view());
      return absl::OkStatus();
    };
    LG_ASSIGN_OR_RETURN(const Sequence sequence, journal->LoadCheckpoint(partition, visit));
    loaded.sequence = Raw(sequence);
    return loaded;
  }

  bool IsEmptied(PartitionId partition) const {
    return Start(partition) == 0 && Head(partition) == 0 && Unwrap(Load(partition)) == Loaded{};
  }

  std::vector<PartitionId> Trim(const node::Retention& retention, Time now = kStart) const {
    return Unwrap(journal->Trim(retention, now));
  }

  TemporaryDirectory directory;
  bool is_new = true;
  std::unique_ptr<node::Journal> journal;
};

}  // namespace livegrid::test
