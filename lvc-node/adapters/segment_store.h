#pragma once

#include <absl/functional/function_ref.h>

#include <filesystem>
#include <memory>
#include <span>

#include "common/base/status.h"
#include "common/data/change_record.h"
#include "lvc-node/adapters/segment_index.h"

namespace rocksdb {
class DB;
class WriteBatch;
}  // namespace rocksdb

namespace livegrid::node {

// The journal's segments in RocksDB. Keys begin with the segment, each segment is flushed as one
// table file, and no key is ever overwritten or deleted. So files never overlap, compaction only
// relabels them, and trimming unlinks them.
//
// The caller serialises the calls that write; the const ones may run beside them.
class SegmentStore {
 public:
  // Whatever it recovers is durable when it returns. A write-ahead log whose last write is cut
  // short loses that write; one that fails a checksum is kDataLoss. So, without `create`, is a
  // missing database or log, and then no file is touched.
  static absl::StatusOr<std::unique_ptr<SegmentStore>> Open(const std::filesystem::path& directory,
                                                            bool create, size_t segment_bytes);
  ~SegmentStore();

  // Fills an empty index from the segments' headers and the open segment's records.
  absl::Status Recover(SegmentIndex& index) const;
  // Visits the run's records until `visit` returns false.
  absl::Status Read(PartitionId partition, const SegmentIndex::Run& run,
                    absl::FunctionRef<bool(ChangeRecord)> visit) const;

  // Flushes the open segment, and starts `id`.
  absl::Status StartSegment(SegmentId id, const SegmentHeader& header, bool wait_for_file);
  absl::Status Append(SegmentId segment, std::span<const ChangeRecord> records);
  absl::Status Sync();
  // Syncs the open segment and sends it to a table file. Nothing more may be appended to it.
  absl::Status Flush(bool wait_for_file);

  // Whether the segments before `id` lie in files that DropBefore can unlink, and the header of
  // `id` is durable. Settle makes it so; background work usually has.
  bool IsSettledBefore(SegmentId id) const;
  absl::Status SettleBefore(SegmentId id);
  // A file that also holds a later segment stays until that goes too.
  absl::Status DropBefore(SegmentId id) const;

 private:
  explicit SegmentStore(std::unique_ptr<rocksdb::DB> database);
  absl::Status RecoverOpenSegment(SegmentIndex& index) const;

  std::unique_ptr<rocksdb::DB> database_;
  std::unique_ptr<rocksdb::WriteBatch> batch_;  // Kept for its memory.
  bool synced_ = true;
};

}  // namespace livegrid::node
