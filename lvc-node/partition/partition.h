#pragma once

#include <vector>

#include "common/api/cluster_map.h"
#include "common/base/counters.h"
#include "common/base/executor.h"
#include "common/base/tuning.h"
#include "common/query/evaluator.h"
#include "lvc-node/partition/checkpoint.h"
#include "lvc-node/partition/prepared_write.h"
#include "lvc-node/partition/receipts.h"
#include "lvc-node/partition/tables.h"
#include "lvc-node/partition/transaction.h"

namespace livegrid::node {

// The state machine of one partition. It has no disk, socket, thread or clock.
//
// Execute changes the tables at once, so pipelined writes see each other, and collects the changes
// in an open record. The caller reveals nothing of them until that record is committed.
class Partition {
 public:
  Partition(PartitionId id, const ClusterMapPtr& map, const Tuning& tuning);

  PartitionId id() const { return id_; }
  // The last record, counting the open one.
  Sequence head() const { return open_ ? Next(sealed_) : sealed_; }
  const EpochHistory& epochs() const { return epochs_; }
  Tables& tables() { return tables_; }
  void SetMap(ClusterMapPtr map) { unsaved_bytes_ += tables_.SetMap(std::move(map)); }

  // Recovery: the pieces of a checkpoint, its sequence, then the records after it.
  absl::Status Restore(const Buffer& piece);
  void FinishRestore(Sequence sequence) { sealed_ = sequence; }
  absl::Status Apply(const ChangeRecord& record);

  // For a primary: the epoch of the records from now on, and a record even if nothing is written.
  void BeginEpoch(Epoch epoch) { epoch_ = epoch; }
  void OpenRecord(Time now);

  // Runs this partition's share of a request, or answers a retry from its receipt.
  absl::StatusOr<WriteOutcome> Execute(const PreparedWrite& write, BatchNumber previous, Time now,
                                       Evaluator& evaluator, Counters& counters);

  // No row expires before this.
  Time NextExpiry() const;
  // Removes rows whose TTL has run out, into the open record. It looks at no more than `most_rows`,
  // fewer if they are wide, and returns how many.
  size_t Expire(Time now, size_t most_rows, Counters& counters);

  bool has_open_record() const { return open_; }
  // At least the size of the open record's changes.
  size_t open_bytes() const { return tables_.open_bytes(); }
  // Appends the open record, which must exist, to `out`. Returns how many changes it holds.
  size_t Seal(ByteWriter& out);

  // There must be no open record.
  Checkpoint TakeCheckpoint();
  // What a checkpoint would free: the records since the last one, and the tables that have been
  // dropped. Saved takes off the figure that this gave when a checkpoint was taken.
  size_t unsaved_bytes() const { return unsaved_bytes_; }
  void Saved(size_t bytes) { unsaved_bytes_ -= bytes; }

 private:
  PartitionId id_;
  Epoch epoch_{};
  EpochHistory epochs_;
  Tables tables_;
  Receipts receipts_;
  Transaction transaction_;

  Sequence sealed_{};
  size_t unsaved_bytes_ = 0;
  Time time_;  // Of the last write; never goes back.
  bool open_ = false;
  std::vector<Receipt> open_receipts_;
  std::vector<Changes> sections_;
};

}  // namespace livegrid::node
