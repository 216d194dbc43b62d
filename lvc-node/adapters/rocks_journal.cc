#include "lvc-node/adapters/rocks_journal.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "lvc-node/adapters/checkpoint_file.h"
#include "lvc-node/adapters/file.h"
#include "lvc-node/adapters/segment_index.h"
#include "lvc-node/adapters/segment_store.h"
#include "lvc-node/partition/journal_rules.h"

namespace livegrid::node {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMemtableBytesPerRecord = 64;  // The key and the skip list's node.

class RocksJournal final : public DiskJournal {
 public:
  RocksJournal(std::unique_ptr<SegmentStore> store, fs::path checkpoint_directory,
               size_t partition_count, const SegmentLimits& limits)
      : store_(std::move(store)),
        checkpoint_directory_(std::move(checkpoint_directory)),
        limits_(limits),
        index_(partition_count),
        checkpoints_(partition_count) {}
  ~RocksJournal() override { Sync().IgnoreError(); }

  absl::Status Recover() {
    LG_RETURN_IF_ERROR(store_->Recover(index_));
    for (size_t i = 0; i < checkpoints_.size(); ++i) {
      LG_ASSIGN_OR_RETURN(checkpoints_[i], ReadCheckpointSequence(checkpoint_directory_,
                                                                  static_cast<PartitionId>(i)));
      const Sequence start = index_.empty() ? Sequence{} : index_.first().starts[i];
      if (checkpoints_[i] < start || checkpoints_[i] > index_.heads()[i]) {
        return DataLoss(
            "files of partition {} are missing: its checkpoint is at record {}, and its journal "
            "runs from after {} to {}",
            i, Raw(checkpoints_[i]), Raw(start), Raw(index_.heads()[i]));
      }
    }
    // Recovery flushed the open segment, and a second file for it would overlap the first.
    if (!index_.empty() && index_.open().bytes == 0) return absl::OkStatus();
    return Write([&] { return Roll(index_.NextHeader()); });
  }

  absl::Status Append(std::span<const ChangeRecord> records) override {
    return Write([&] { return records.empty() ? absl::OkStatus() : AppendLocked(records); });
  }

  absl::Status Sync() override {
    return Write([&] { return store_->Sync(); });
  }

  absl::Status Close() override {
    return Write([&] { return store_->Flush(/*wait_for_file=*/true); });
  }

  absl::Status Truncate(PartitionId partition, Sequence last) override {
    LG_RETURN_IF_ERROR(CheckTruncation(partition, last, CheckpointOf(partition)));
    return Write([&] {
      if (SegmentHeader header = index_.NextHeader(); last < header.heads[Raw(partition)]) {
        header.heads[Raw(partition)] = last;
        LG_RETURN_IF_ERROR(Roll(header));
      }
      return store_->Sync();
    });
  }

  Sequence Head(PartitionId partition) const override {
    const std::lock_guard lock(state_mutex_);
    return index_.heads()[Raw(partition)];
  }

  absl::StatusOr<std::vector<ChangeRecord>> Read(PartitionId partition, Sequence after,
                                                 Sequence last, size_t max_bytes) const override {
    std::unique_lock lock(state_mutex_);
    LG_ASSIGN_OR_RETURN(const auto runs, index_.Locate(partition, after, last));
    lock.unlock();
    std::vector<ChangeRecord> records;
    size_t bytes = 0;
    for (const SegmentIndex::Run& run : runs) {
      LG_RETURN_IF_ERROR(store_->Read(partition, run, [&](ChangeRecord record) {
        bytes += record.bytes().size();
        records.push_back(std::move(record));
        return bytes <= max_bytes;
      }));
      if (bytes > max_bytes) break;
    }
    return records;
  }

  absl::StatusOr<std::unique_ptr<CheckpointWriter>> StartCheckpoint(PartitionId partition,
                                                                    Sequence sequence) override {
    LG_ASSIGN_OR_RETURN(CheckpointFileWriter file,
                        CheckpointFileWriter::Start(checkpoint_directory_, partition, sequence,
                                                    ++checkpoint_attempts_));
    return std::make_unique<Writer>(*this, std::move(file), partition, sequence);
  }

  absl::StatusOr<Sequence> LoadCheckpoint(
      PartitionId partition, absl::FunctionRef<absl::Status(const Buffer&)> visit) const override {
    return ReadCheckpoint(checkpoint_directory_, partition, visit);
  }

  absl::StatusOr<std::vector<PartitionId>> Trim(const Retention& retention, Time now) override {
    SegmentIndex::TrimPlan plan;
    bool drops = false;
    LG_RETURN_IF_ERROR(Write([&] {
      plan = index_.PlanTrim(retention, now, checkpoints_);
      drops = plan.first_kept > index_.first().id;
      if (plan.first_kept <= index_.open().id) return absl::OkStatus();
      return Roll(index_.NextHeader(), /*wait_for_file=*/true);
    }));
    if (!drops) return std::move(plan.blocking);

    if (!store_->IsSettledBefore(plan.first_kept)) {
      LG_RETURN_IF_ERROR(Write([&] { return store_->SettleBefore(plan.first_kept); }));
    }
    {
      const std::scoped_lock lock(write_mutex_, state_mutex_);
      index_.DropBefore(plan.first_kept);
    }
    LG_RETURN_IF_ERROR(store_->DropBefore(plan.first_kept));
    return std::move(plan.blocking);
  }

 private:
  class Writer final : public CheckpointWriter {
   public:
    Writer(RocksJournal& journal, CheckpointFileWriter file, PartitionId partition,
           Sequence sequence)
        : journal_(journal), file_(std::move(file)), partition_(partition), sequence_(sequence) {}

    absl::Status Add(const Buffer& piece) override { return file_.Add(piece); }
    absl::Status Commit() override { return journal_.Install(file_, partition_, sequence_); }

   private:
    RocksJournal& journal_;
    CheckpointFileWriter file_;
    PartitionId partition_;
    Sequence sequence_;
  };

  // After a failed write nobody knows what the disk holds, so no other may follow it.
  absl::Status Write(absl::FunctionRef<absl::Status()> write) {
    const std::lock_guard lock(write_mutex_);
    if (failure_.ok()) failure_ = write();
    return failure_;
  }

  absl::Status AppendLocked(std::span<const ChangeRecord> records) {
    std::vector<Sequence> heads = index_.heads();
    LG_RETURN_IF_ERROR(AdvanceHeads(records, heads));

    // Rolling before an append costs no sync of its own, since one has usually just been made.
    const Time time = records.front().time();
    if (memtable_bytes_ >= limits_.bytes || time - first_time_.value_or(time) >= limits_.span) {
      LG_RETURN_IF_ERROR(Roll(index_.NextHeader()));
    }
    LG_RETURN_IF_ERROR(store_->Append(index_.open().id, records));
    first_time_ = first_time_.value_or(time);
    for (const ChangeRecord& record : records) {
      memtable_bytes_ += record.bytes().size() + kMemtableBytesPerRecord;
    }
    {
      const std::lock_guard lock(state_mutex_);
      LG_RETURN_IF_ERROR(index_.Add(records));
    }
    // An outsize append does not stay in memory until the next one comes.
    return memtable_bytes_ >= 2 * limits_.bytes ? Roll(index_.NextHeader()) : absl::OkStatus();
  }

  absl::Status Roll(const SegmentHeader& header, bool wait_for_file = false) {
    const SegmentId id = index_.NextId();
    LG_RETURN_IF_ERROR(store_->StartSegment(id, header, wait_for_file));
    memtable_bytes_ = 0;
    first_time_.reset();
    const std::lock_guard lock(state_mutex_);
    index_.StartSegment(id, header);
    return absl::OkStatus();
  }

  absl::Status Install(CheckpointFileWriter& file, PartitionId partition, Sequence sequence) {
    LG_RETURN_IF_ERROR(
        CheckCheckpoint(partition, sequence, CheckpointOf(partition), Head(partition)));
    LG_RETURN_IF_ERROR(Sync());
    LG_RETURN_IF_ERROR(file.Commit());
    const std::scoped_lock lock(write_mutex_, state_mutex_);
    checkpoints_[Raw(partition)] = sequence;
    return absl::OkStatus();
  }

  Sequence CheckpointOf(PartitionId partition) const {
    const std::lock_guard lock(state_mutex_);
    return checkpoints_[Raw(partition)];
  }

  const std::unique_ptr<SegmentStore> store_;
  const fs::path checkpoint_directory_;
  const SegmentLimits limits_;
  uint64_t checkpoint_attempts_ = 0;

  std::mutex write_mutex_;  // Held through every write to the store.
  absl::Status failure_;
  size_t memtable_bytes_ = 0;
  std::optional<Time> first_time_;  // In the open segment.

  // What follows changes under both mutexes and is read under either, so no read waits for a sync.
  mutable std::mutex state_mutex_;
  SegmentIndex index_;
  std::vector<Sequence> checkpoints_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<DiskJournal>> OpenRocksJournal(const fs::path& directory,
                                                              bool create, size_t partition_count,
                                                              const SegmentLimits& limits) {
  const fs::path records = directory / "journal";
  const fs::path checkpoints = directory / "checkpoints";
  LG_ASSIGN_OR_RETURN(auto store, SegmentStore::Open(records, create, limits.bytes));
  LG_RETURN_IF_ERROR(CreateDirectory(checkpoints));
  LG_RETURN_IF_ERROR(RemoveTemporaries(checkpoints));
  auto journal =
      std::make_unique<RocksJournal>(std::move(store), checkpoints, partition_count, limits);
  LG_RETURN_IF_ERROR(journal->Recover());
  return journal;
}

}  // namespace livegrid::node
