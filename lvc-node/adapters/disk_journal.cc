#include "lvc-node/adapters/disk_journal.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <string_view>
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

using Ticket = UnfinishedCheckpoints::Ticket;

constexpr std::string_view kRecordsDirectory = "journal";
constexpr std::string_view kCheckpointsDirectory = "checkpoints";

class SegmentedJournal final : public DiskJournal {
 public:
  SegmentedJournal(const fs::path& directory, size_t partition_count, const SegmentLimits& limits)
      : store_(directory / kRecordsDirectory, partition_count),
        checkpoint_directory_(directory / kCheckpointsDirectory),
        limits_(limits),
        floors_(partition_count),
        index_(partition_count) {}
  ~SegmentedJournal() override { Sync().IgnoreError(); }

  absl::Status Recover(bool create) {
    LG_RETURN_IF_ERROR(store_.Recover(create, index_));
    LG_RETURN_IF_ERROR(CreateDirectory(checkpoint_directory_));
    LG_RETURN_IF_ERROR(RemoveTemporaries(checkpoint_directory_));
    SegmentHeader header = index_.NextHeader();
    std::vector<PartitionId> outdated;
    bool ends_a_fill = false;
    for (PartitionId partition{}; Raw(partition) < floors_.size(); partition = Next(partition)) {
      LG_ASSIGN_OR_RETURN(const auto file,
                          CheckpointFileReader::Open(checkpoint_directory_, partition));
      const ResetState reset = index_.ResetOf(partition);
      const bool is_outdated = file.exists() && file.generation() < reset.generation;
      if (is_outdated) outdated.push_back(partition);
      ends_a_fill = ends_a_fill || reset.filling;
      if (file.exists() && !is_outdated) {
        LG_RETURN_IF_ERROR(CheckMeets(partition, file.generation(), file.sequence()));
        floors_[Raw(partition)] = file.sequence();
        header.resets[Raw(partition)].filling = false;
      } else if (reset.filling) {
        header.Reset(partition, Sequence{});
      } else {
        LG_RETURN_IF_ERROR(CheckMeets(partition, reset.generation, Sequence{}));
      }
    }
    LG_RETURN_IF_ERROR(store_.Resume(index_));
    for (const PartitionId partition : outdated) {
      LG_RETURN_IF_ERROR(RemoveCheckpoint(checkpoint_directory_, partition));
    }
    if (!ends_a_fill && !index_.empty() && index_.open().bytes == 0) return absl::OkStatus();
    return Write([&] { return Roll(header); });
  }

  absl::Status Append(std::span<const ChangeRecord> records) override {
    return Write([&] { return records.empty() ? absl::OkStatus() : AppendLocked(records); });
  }

  absl::Status Sync() override {
    return Write([&] { return store_.Sync(); });
  }

  absl::Status Close() override {
    return Write(
        [&] { return index_.open().bytes == 0 ? store_.Sync() : Roll(index_.NextHeader()); });
  }

  absl::Status Truncate(PartitionId partition, Sequence last) override {
    const std::lock_guard lock(floor_mutex_);
    LG_RETURN_IF_ERROR(CheckTruncation(partition, last, floors_[Raw(partition)]));
    if (last >= Head(partition)) return Sync();
    return Write([&] {
      SegmentHeader header = index_.NextHeader();
      header.heads[Raw(partition)] = last;
      unfinished_.CancelFrom(partition, Next(last));
      return Roll(header);
    });
  }

  // The header is the commit point: from then on the old checkpoint is void, removed or not.
  absl::Status Reset(PartitionId partition, Sequence after) override {
    const std::lock_guard lock(floor_mutex_);
    unfinished_.CancelFrom(partition, Sequence{});
    return Write([&] {
      SegmentHeader header = index_.NextHeader();
      header.Reset(partition, after);
      const bool stays_empty = after == Sequence{} && Head(partition) == Sequence{};
      LG_RETURN_IF_ERROR(stays_empty ? store_.Sync() : Roll(header));
      floors_[Raw(partition)] = after;
      return RemoveCheckpoint(checkpoint_directory_, partition);
    });
  }

  Sequence Start(PartitionId partition) const override {
    const std::lock_guard lock(state_mutex_);
    return index_.StartOf(partition);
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
      LG_RETURN_IF_ERROR(store_.Read(partition, run, [&](ChangeRecord record) {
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
    const std::lock_guard lock(floor_mutex_);
    LG_ASSIGN_OR_RETURN(
        CheckpointFileWriter file,
        CheckpointFileWriter::Start(checkpoint_directory_, partition, ResetOf(partition).generation,
                                    sequence, ++checkpoint_attempts_));
    return std::make_unique<Writer>(*this, std::move(file), unfinished_.Add(partition, sequence));
  }

  absl::StatusOr<std::unique_ptr<CheckpointReader>> OpenCheckpoint(
      PartitionId partition) const override {
    const std::lock_guard lock(floor_mutex_);
    const ResetState reset = ResetOf(partition);
    if (reset.filling) return std::make_unique<CheckpointFileReader>();
    LG_ASSIGN_OR_RETURN(auto file, CheckpointFileReader::Open(checkpoint_directory_, partition));
    if (file.sequence() < floors_[Raw(partition)]) {
      return DataLoss("the checkpoint of partition {} at record {} is missing", Raw(partition),
                      Raw(floors_[Raw(partition)]));
    }
    return std::make_unique<CheckpointFileReader>(std::move(file));
  }

  absl::StatusOr<std::vector<PartitionId>> Trim(const Retention& retention, Time now) override {
    SegmentIndex::TrimPlan plan;
    SegmentId oldest{};
    LG_RETURN_IF_ERROR(Write([&] {
      plan = index_.PlanTrim(retention, now, floors_);
      oldest = index_.first().id;
      return plan.first_kept <= index_.open().id ? absl::OkStatus() : Roll(index_.NextHeader());
    }));
    for (; oldest < plan.first_kept; oldest = Next(oldest)) {
      LG_RETURN_IF_ERROR(store_.Drop(oldest));
      const std::scoped_lock lock(write_mutex_, state_mutex_);
      index_.DropBefore(Next(oldest));
    }
    return std::move(plan.blocking);
  }

 private:
  class Writer final : public CheckpointWriter {
   public:
    Writer(SegmentedJournal& journal, CheckpointFileWriter file,
           std::shared_ptr<const Ticket> ticket)
        : journal_(journal), file_(std::move(file)), ticket_(std::move(ticket)) {}

    absl::Status Add(const Buffer& piece) override { return file_.Add(piece); }
    absl::Status Commit() override { return journal_.Install(file_, *ticket_); }

   private:
    SegmentedJournal& journal_;
    CheckpointFileWriter file_;
    std::shared_ptr<const Ticket> ticket_;
  };

  absl::Status CheckMeets(PartitionId partition, Generation generation, Sequence checkpoint) const {
    if (generation != ResetOf(partition).generation) {
      return DataLoss("files of partition {} are missing: its checkpoint is newer than its journal",
                      Raw(partition));
    }
    if (Start(partition) <= checkpoint && checkpoint <= Head(partition)) return absl::OkStatus();
    return DataLoss(
        "files of partition {} are missing: its checkpoint is at record {}, and its journal runs "
        "from after {} to {}",
        Raw(partition), Raw(checkpoint), Raw(Start(partition)), Raw(Head(partition)));
  }

  // After a failed write nobody knows what the disk holds, so no other may follow it.
  absl::Status Write(absl::FunctionRef<absl::Status()> write) {
    const std::lock_guard lock(write_mutex_);
    if (failure_.ok()) failure_ = write();
    return failure_;
  }

  absl::Status AppendLocked(std::span<const ChangeRecord> records) {
    next_heads_ = index_.heads();
    LG_RETURN_IF_ERROR(AdvanceHeads(records, next_heads_));

    const Time time = records.front().time();
    if (index_.open().bytes >= limits_.bytes || time - first_time_.value_or(time) >= limits_.span) {
      LG_RETURN_IF_ERROR(Roll(index_.NextHeader()));
    }
    LG_RETURN_IF_ERROR(store_.Append(records));
    first_time_ = first_time_.value_or(time);
    const std::lock_guard lock(state_mutex_);
    return index_.Add(records);
  }

  // Durably.
  absl::Status Roll(const SegmentHeader& header) {
    const SegmentId id = index_.NextId();
    LG_RETURN_IF_ERROR(store_.StartSegment(id, header));
    first_time_.reset();
    const std::lock_guard lock(state_mutex_);
    index_.StartSegment(id, header);
    return absl::OkStatus();
  }

  absl::Status Install(CheckpointFileWriter& file, const Ticket& ticket) {
    const PartitionId partition = ticket.partition;
    const std::lock_guard lock(floor_mutex_);
    LG_RETURN_IF_ERROR(ticket.Check());
    LG_RETURN_IF_ERROR(
        CheckCheckpoint(partition, ticket.sequence, floors_[Raw(partition)], Head(partition)));
    LG_RETURN_IF_ERROR(Sync());
    const absl::Status committed = file.Commit();
    if (!file.renamed()) LG_RETURN_IF_ERROR(committed);
    return Write([&] {
      LG_RETURN_IF_ERROR(committed);
      floors_[Raw(partition)] = ticket.sequence;
      if (!index_.ResetOf(partition).filling) return absl::OkStatus();
      // Otherwise the loss of this file would pass for a copy that was never finished.
      SegmentHeader header = index_.NextHeader();
      header.resets[Raw(partition)].filling = false;
      return Roll(header);
    });
  }

  ResetState ResetOf(PartitionId partition) const {
    const std::lock_guard lock(state_mutex_);
    return index_.ResetOf(partition);
  }

  SegmentStore store_;
  const fs::path checkpoint_directory_;
  const SegmentLimits limits_;

  // Keeps the checkpoint files and what drops records apart. The mutexes are taken in this order.
  mutable std::mutex floor_mutex_;
  UnfinishedCheckpoints unfinished_;
  uint64_t checkpoint_attempts_ = 0;
  // How far back each log must reach: to its checkpoint, or to where its filling began. Changes
  // under this mutex and the next, and is read under either.
  std::vector<Sequence> floors_;

  std::mutex write_mutex_;  // Held through every write to the store.
  absl::Status failure_;
  std::vector<Sequence> next_heads_;  // Kept for its memory.
  std::optional<Time> first_time_;    // In the open segment.

  // The index changes under this mutex and the last, so no read of records waits for a sync.
  mutable std::mutex state_mutex_;
  SegmentIndex index_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<DiskJournal>> OpenDiskJournal(const fs::path& directory, bool create,
                                                             size_t partition_count,
                                                             const SegmentLimits& limits) {
  auto journal = std::make_unique<SegmentedJournal>(directory, partition_count, limits);
  LG_RETURN_IF_ERROR(journal->Recover(create));
  return journal;
}

absl::Status CheckDiskJournalVersions(const fs::path& directory) {
  LG_RETURN_IF_ERROR(SegmentStore::CheckVersions(directory / kRecordsDirectory));
  return CheckCheckpointVersions(directory / kCheckpointsDirectory);
}

absl::Status SyncDiskJournal(const fs::path& directory) {
  return SegmentStore::SyncFiles(directory / kRecordsDirectory);
}

absl::Status MoveDiskJournal(const fs::path& from, const fs::path& to) {
  LG_RETURN_IF_ERROR(CreateDirectory(to));
  for (const std::string_view name : {kRecordsDirectory, kCheckpointsDirectory}) {
    std::error_code error;
    if (fs::exists(from / name, error)) {
      fs::remove_all(to / name, error);
      if (!error) fs::rename(from / name, to / name, error);
    }
    if (error) {
      return FailedPrecondition("cannot move \"{}\": {}", Excerpt((from / name).native()),
                                error.message());
    }
  }
  LG_RETURN_IF_ERROR(SyncDirectory(to));
  return SyncDirectory(from);
}

}  // namespace livegrid::node
