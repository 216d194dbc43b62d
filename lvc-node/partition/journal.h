#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "common/base/buffer.h"
#include "common/base/executor.h"
#include "common/base/ids.h"
#include "common/base/status.h"
#include "common/data/change_record.h"

namespace livegrid::node {

// How much of the log is kept for gap repair and slow subscribers.
struct Retention {
  uint64_t bytes = uint64_t{1} << 30;
  Duration age = std::chrono::hours(1);
};

// A node's durable state: for each partition, a checkpoint and a gap-free run of records that
// reaches back at least to it.
//
// Calls block, so none is made on a loop that is serving. Append, Sync, Truncate and Reset come
// from one thread and the rest from one other; Head and Start from either. A failed Append, Sync or
// Reset is final. A read beside a Truncate or a Reset sees the partition before it or after it.
// Readers and writers may be destroyed on any thread.
class Journal {
 public:
  // Collects a checkpoint. Dropping it before Commit leaves the previous one current.
  class CheckpointWriter {
   public:
    virtual ~CheckpointWriter() = default;
    virtual absl::Status Add(const Buffer& piece) = 0;
    // Makes the checkpoint durable and current, atomically, and with it the records that it covers.
    // kAborted if a Reset, or a Truncate to before its sequence, has come since it was started.
    virtual absl::Status Commit() = 0;
  };

  // One checkpoint, which stays readable after a newer one or a Reset has replaced it.
  class CheckpointReader {
   public:
    virtual ~CheckpointReader() = default;
    virtual Sequence sequence() const = 0;
    // The pieces in order, and then nothing. kDataLoss if it is damaged.
    virtual absl::StatusOr<std::optional<Buffer>> Next() = 0;
  };

  virtual ~Journal() = default;

  // Each record must follow its partition's head. A crash keeps or loses a call's records together,
  // and never keeps a later call while losing an earlier one.
  virtual absl::Status Append(std::span<const ChangeRecord> records) = 0;
  // Makes everything appended so far survive a power loss.
  virtual absl::Status Sync() = 0;
  // Durably drops the records after `last`, which must not be before the checkpoint.
  virtual absl::Status Truncate(PartitionId partition, Sequence last) = 0;
  // Durably drops the partition's checkpoint and records, all or none, and makes `after` its head.
  // Unless that is 0, the partition is then being filled, until a checkpoint at or past `after` is
  // committed. Meanwhile none of its records is trimmed, and a restart leaves it empty.
  virtual absl::Status Reset(PartitionId partition, Sequence after) = 0;

  // The retained records are those after this one.
  virtual Sequence Start(PartitionId partition) const = 0;
  // The last record appended, even if it has since been trimmed; 0 if there has been none.
  virtual Sequence Head(PartitionId partition) const = 0;
  // Records from after `after` up to `last` or the head, stopping once they exceed `max_bytes`.
  // kOutOfRange if the first has been trimmed.
  virtual absl::StatusOr<std::vector<ChangeRecord>> Read(PartitionId partition, Sequence after,
                                                         Sequence last, size_t max_bytes) const = 0;

  // Starts a checkpoint of the partition as it was after record `sequence`, which the head must
  // have reached by Commit.
  virtual absl::StatusOr<std::unique_ptr<CheckpointWriter>> StartCheckpoint(PartitionId partition,
                                                                            Sequence sequence) = 0;
  // The current checkpoint; one with sequence 0 and no pieces if there is none.
  virtual absl::StatusOr<std::unique_ptr<CheckpointReader>> OpenCheckpoint(
      PartitionId partition) const = 0;
  // Visits its pieces and returns its sequence.
  absl::StatusOr<Sequence> LoadCheckpoint(
      PartitionId partition, absl::FunctionRef<absl::Status(const Buffer&)> visit) const {
    LG_ASSIGN_OR_RETURN(const std::unique_ptr<CheckpointReader> reader, OpenCheckpoint(partition));
    while (true) {
      LG_ASSIGN_OR_RETURN(const std::optional<Buffer> piece, reader->Next());
      if (!piece) return reader->sequence();
      LG_RETURN_IF_ERROR(visit(*piece));
    }
  }

  // Drops the oldest records that are outside `retention`, but none past its partition's
  // checkpoint. Returns the partitions that need a newer checkpoint before more can go, apart
  // from those that are being filled.
  virtual absl::StatusOr<std::vector<PartitionId>> Trim(const Retention& retention, Time now) = 0;
};

}  // namespace livegrid::node
