#include "tests/support/memory_journal.h"

#include <algorithm>
#include <string>
#include <utility>

#include "lvc-node/partition/journal_rules.h"

namespace livegrid::test {

class MemoryJournal::Writer final : public CheckpointWriter {
 public:
  Writer(MemoryJournal& journal, PartitionId partition, Sequence sequence)
      : journal_(journal),
        partition_(partition),
        checkpoint_{.sequence = sequence},
        crashes_(journal.crashes_) {}

  absl::Status Add(const Buffer& piece) override {
    checkpoint_.pieces.emplace_back(std::string(piece.view()));
    return absl::OkStatus();
  }
  absl::Status Commit() override {
    return journal_.Install(partition_, std::move(checkpoint_), crashes_);
  }

 private:
  MemoryJournal& journal_;
  PartitionId partition_;
  Checkpoint checkpoint_;
  uint64_t crashes_;
};

void MemoryJournal::Log::DropAfter(Sequence last) {
  while (head() > last) entries.pop_back();
}

void MemoryJournal::Crash() {
  const std::lock_guard lock(mutex_);
  for (Log& log : logs_) log.DropAfter(log.synced);
  ++crashes_;
  failure_ = absl::OkStatus();
}

void MemoryJournal::FailSyncs(bool fail) {
  const std::lock_guard lock(mutex_);
  fail_syncs_ = fail;
}

absl::Status MemoryJournal::Append(std::span<const ChangeRecord> records) {
  const std::lock_guard lock(mutex_);
  LG_RETURN_IF_ERROR(failure_);
  std::vector<Sequence> heads(logs_.size());
  std::ranges::transform(logs_, heads.begin(), &Log::head);
  failure_ = node::AdvanceHeads(records, heads);
  LG_RETURN_IF_ERROR(failure_);
  for (const ChangeRecord& record : records) {
    appended_bytes_ += record.bytes().size();
    logs_[Raw(record.partition())].entries.push_back({record, appended_bytes_});
  }
  return absl::OkStatus();
}

absl::Status MemoryJournal::Sync() {
  const std::lock_guard lock(mutex_);
  return SyncLocked();
}

absl::Status MemoryJournal::SyncLocked() {
  if (fail_syncs_) failure_.Update(Internal("cannot sync the journal: Input/output error"));
  LG_RETURN_IF_ERROR(failure_);
  for (Log& log : logs_) log.synced = log.head();
  return absl::OkStatus();
}

absl::Status MemoryJournal::Truncate(PartitionId partition, Sequence last) {
  const std::lock_guard lock(mutex_);
  Log& log = logs_.at(Raw(partition));
  LG_RETURN_IF_ERROR(node::CheckTruncation(partition, last, log.checkpoint.sequence));
  LG_RETURN_IF_ERROR(SyncLocked());
  log.DropAfter(last);
  log.synced = log.head();
  return absl::OkStatus();
}

Sequence MemoryJournal::Head(PartitionId partition) const {
  const std::lock_guard lock(mutex_);
  return logs_.at(Raw(partition)).head();
}

absl::StatusOr<std::vector<ChangeRecord>> MemoryJournal::Read(PartitionId partition, Sequence after,
                                                              Sequence last,
                                                              size_t max_bytes) const {
  const std::lock_guard lock(mutex_);
  const Log& log = logs_.at(Raw(partition));
  last = std::min(last, log.head());
  if (after < last && after < log.trimmed) return node::Trimmed(partition, Next(after));
  std::vector<ChangeRecord> records;
  for (size_t bytes = 0; after < last && bytes <= max_bytes; after = Next(after)) {
    records.push_back(log.entries[Raw(after) - Raw(log.trimmed)].record);
    bytes += records.back().bytes().size();
  }
  return records;
}

absl::StatusOr<std::unique_ptr<node::Journal::CheckpointWriter>> MemoryJournal::StartCheckpoint(
    PartitionId partition, Sequence sequence) {
  const std::lock_guard lock(mutex_);
  return std::make_unique<Writer>(*this, partition, sequence);
}

absl::Status MemoryJournal::Install(PartitionId partition, Checkpoint checkpoint,
                                    uint64_t crashes) {
  const std::lock_guard lock(mutex_);
  if (crashes != crashes_) return Aborted("the checkpoint was started before a crash");
  Log& log = logs_.at(Raw(partition));
  LG_RETURN_IF_ERROR(
      node::CheckCheckpoint(partition, checkpoint.sequence, log.checkpoint.sequence, log.head()));
  LG_RETURN_IF_ERROR(SyncLocked());
  log.checkpoint = std::move(checkpoint);
  return absl::OkStatus();
}

absl::StatusOr<Sequence> MemoryJournal::LoadCheckpoint(
    PartitionId partition, absl::FunctionRef<absl::Status(const Buffer&)> visit) const {
  std::unique_lock lock(mutex_);
  const Checkpoint checkpoint = logs_.at(Raw(partition)).checkpoint;
  lock.unlock();
  for (const Buffer& piece : checkpoint.pieces) LG_RETURN_IF_ERROR(visit(piece));
  return checkpoint.sequence;
}

absl::StatusOr<std::vector<PartitionId>> MemoryJournal::Trim(const node::Retention& retention,
                                                             Time now) {
  const std::lock_guard lock(mutex_);
  const auto expired = [&](const Entry& entry) {
    return node::IsOutside(retention, appended_bytes_ - entry.end, now - entry.record.time());
  };
  std::vector<PartitionId> blocking;
  for (Log& log : logs_) {
    while (!log.entries.empty() && expired(log.entries.front())) {
      if (log.trimmed == log.checkpoint.sequence) {
        blocking.push_back(log.entries.front().record.partition());
        break;
      }
      log.entries.pop_front();
      log.trimmed = Next(log.trimmed);
    }
  }
  return blocking;
}

}  // namespace livegrid::test
