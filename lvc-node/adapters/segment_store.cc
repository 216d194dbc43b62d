#include "lvc-node/adapters/segment_store.h"

#include <endian.h>
#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "common/base/bytes.h"
#include "common/base/limits.h"
#include "lvc-node/adapters/file.h"

namespace livegrid::node {
namespace {

namespace fs = std::filesystem;
using limits::kKiB;
using limits::kMiB;

constexpr size_t kKeptBatchBytes = 2 * kMiB;

// Big-endian, so that byte order is numeric order. The first field alone is a header's key.
struct [[gnu::packed]] Key {
  static constexpr size_t kHeaderBytes = sizeof(uint64_t);

  explicit Key(SegmentId id, PartitionId partition = {}, Sequence sequence = {})
      : segment(htobe64(Raw(id))),
        partition(htobe16(Raw(partition))),
        sequence(htobe64(Raw(sequence))) {}

  static Key LastBefore(SegmentId id) {
    return Key(SegmentId{Raw(id) - 1}, PartitionId{std::numeric_limits<uint16_t>::max()});
  }
  static SegmentId SegmentOf(const rocksdb::Slice& key) {
    return SegmentId{be64toh(ByteReader(key.ToStringView()).Get<uint64_t>())};
  }

  rocksdb::Slice record() const { return {reinterpret_cast<const char*>(this), sizeof(Key)}; }
  rocksdb::Slice header() const { return {reinterpret_cast<const char*>(this), kHeaderBytes}; }

  uint64_t segment;
  uint16_t partition;
  uint64_t sequence;
};

absl::Status Check(std::string_view action, const rocksdb::Status& status) {
  if (status.ok()) return absl::OkStatus();
  const ErrorMaker make = status.IsCorruption() ? DataLoss : Internal;
  return make("cannot {} the journal: {}", action, status.ToString());
}

absl::StatusOr<ChangeRecord> RecordAt(const rocksdb::Iterator& cursor) {
  return ChangeRecord::Decode(Buffer(cursor.value().ToString()));
}

// RocksDB takes a missing log for an empty one. It starts the next log before it deletes the last,
// so a database that has once been open always has one.
absl::Status CheckNothingIsMissing(const fs::path& directory) {
  const auto missing = [](std::string_view what) {
    return DataLoss(
        "{} is missing, and acknowledged writes may be lost with it; put it back, or restore the "
        "whole directory from a copy",
        what);
  };
  if (std::error_code error; !fs::exists(directory, error) && !error) return missing("journal/");
  LG_ASSIGN_OR_RETURN(const std::vector<fs::path> files, ListDirectory(directory));
  if (std::ranges::none_of(files,
                           [](const fs::path& file) { return file.filename() == "CURRENT"; })) {
    return missing("journal/CURRENT");
  }
  if (std::ranges::none_of(files,
                           [](const fs::path& file) { return file.extension() == ".log"; })) {
    return missing("the write-ahead log, journal/*.log,");
  }
  return absl::OkStatus();
}

rocksdb::Options JournalOptions(bool create, size_t segment_bytes) {
  rocksdb::Options options;
  options.create_if_missing = create;

  // The default, point-in-time recovery, takes any damage for the end of the log and silently drops
  // the acknowledged writes behind it. Recycled log files need that leniency, so there are none.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  options.avoid_flush_during_recovery = false;
  options.max_bgerror_resume_count = 0;

  // A memtable ends with its segment, never by its own size.
  options.write_buffer_size = 2 * segment_bytes;
  options.max_write_buffer_number = 3;
  options.allow_concurrent_memtable_write = false;
  options.max_total_wal_size = segment_bytes + kMiB;  // Sets how much of a log is preallocated.
  options.bytes_per_sync = kMiB;  // A flush must not queue a whole file ahead of the log's sync.

  options.num_levels = 2;
  options.level0_file_num_compaction_trigger = 1;
  options.compaction_pri = rocksdb::kOldestSmallestSeqFirst;
  options.target_file_size_base = 1024 * kMiB;
  options.compression = rocksdb::kNoCompression;
  options.ttl = 0;

  rocksdb::BlockBasedTableOptions table;
  table.checksum = rocksdb::kXXH3;
  table.block_size = 32 * kKiB;
  table.no_block_cache = true;  // A record is read rarely, and the page cache has the recent ones.
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.advise_random_on_open = false;
  options.max_open_files = 128;
  options.table_cache_numshardbits = 0;
  options.max_file_opening_threads = 1;

  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  options.info_log_level = rocksdb::WARN_LEVEL;
  options.max_log_file_size = kMiB;
  options.keep_log_file_num = 2;
  options.manifest_preallocation_size = 64 * kKiB;
  options.max_manifest_file_size = 4 * kMiB;
  return options;
}

}  // namespace

SegmentStore::SegmentStore(std::unique_ptr<rocksdb::DB> database)
    : database_(std::move(database)), batch_(std::make_unique<rocksdb::WriteBatch>()) {}

SegmentStore::~SegmentStore() = default;

absl::StatusOr<std::unique_ptr<SegmentStore>> SegmentStore::Open(const fs::path& directory,
                                                                 bool create,
                                                                 size_t segment_bytes) {
  LG_RETURN_IF_ERROR(create ? CreateDirectory(directory) : CheckNothingIsMissing(directory));
  rocksdb::DB* database = nullptr;
  LG_RETURN_IF_ERROR(Check(
      "open", rocksdb::DB::Open(JournalOptions(create, segment_bytes), directory, &database)));
  return std::unique_ptr<SegmentStore>(new SegmentStore(std::unique_ptr<rocksdb::DB>(database)));
}

absl::Status SegmentStore::Recover(SegmentIndex& index) const {
  const std::unique_ptr<rocksdb::Iterator> cursor(database_->NewIterator({}));
  for (cursor->SeekToFirst(); cursor->Valid();) {
    const SegmentId id = Key::SegmentOf(cursor->key());
    const bool has_header = cursor->key().size() == Key::kHeaderBytes;
    if (!index.empty() && (id != index.NextId() || !has_header)) {
      return DataLoss("segment {} of the journal is missing", Raw(index.NextId()));
    }
    // Records before the first header are what a shared file kept of a trimmed segment.
    if (has_header) {
      LG_ASSIGN_OR_RETURN(const SegmentHeader header,
                          SegmentHeader::Decode(cursor->value().ToStringView()));
      if (header.heads.size() != index.heads().size()) {
        return FailedPrecondition("the journal has {} partitions, not {}", header.heads.size(),
                                  index.heads().size());
      }
      index.StartSegment(id, header);
    }
    cursor->Seek(Key(Next(id)).header());
  }
  LG_RETURN_IF_ERROR(Check("read", cursor->status()));
  return index.empty() ? absl::OkStatus() : RecoverOpenSegment(index);
}

absl::Status SegmentStore::RecoverOpenSegment(SegmentIndex& index) const {
  const std::unique_ptr<rocksdb::Iterator> cursor(database_->NewIterator({}));
  for (cursor->Seek(Key(index.open().id).record()); cursor->Valid(); cursor->Next()) {
    LG_ASSIGN_OR_RETURN(const ChangeRecord record, RecordAt(*cursor));
    if (const absl::Status added = index.Add({&record, 1}); !added.ok()) {
      return DataLoss("{}", Message(added));
    }
  }
  return Check("read", cursor->status());
}

absl::Status SegmentStore::Read(PartitionId partition, const SegmentIndex::Run& run,
                                absl::FunctionRef<bool(ChangeRecord)> visit) const {
  const Key end(run.segment, partition, Next(run.last));
  const rocksdb::Slice bound = end.record();
  rocksdb::ReadOptions options;
  options.iterate_upper_bound = &bound;
  const std::unique_ptr<rocksdb::Iterator> cursor(database_->NewIterator(options));

  for (Sequence sequence = Next(run.after);; sequence = Next(sequence), cursor->Next()) {
    const Key key(run.segment, partition, sequence);
    if (sequence == Next(run.after)) cursor->Seek(key.record());
    LG_RETURN_IF_ERROR(Check("read", cursor->status()));
    if (!cursor->Valid() || cursor->key() != key.record()) {
      return DataLoss("record {} of partition {} is missing from the journal", Raw(sequence),
                      Raw(partition));
    }
    LG_ASSIGN_OR_RETURN(ChangeRecord record, RecordAt(*cursor));
    if (!visit(std::move(record)) || sequence == run.last) return absl::OkStatus();
  }
}

absl::Status SegmentStore::Flush(bool wait_for_file) {
  // A flush starts a new log file, which a power loss could keep while it cuts the old one short.
  LG_RETURN_IF_ERROR(Sync());
  rocksdb::FlushOptions flush;
  flush.wait = wait_for_file;
  flush.allow_write_stall = true;  // Otherwise this would wait for every earlier flush.
  return Check("flush", database_->Flush(flush));
}

absl::Status SegmentStore::StartSegment(SegmentId id, const SegmentHeader& header,
                                        bool wait_for_file) {
  LG_RETURN_IF_ERROR(Flush(wait_for_file));
  synced_ = false;
  return Check("write", database_->Put({}, Key(id).header(), header.Encode().view()));
}

absl::Status SegmentStore::Append(SegmentId segment, std::span<const ChangeRecord> records) {
  for (const ChangeRecord& record : records) {
    const Key key(segment, record.partition(), record.sequence());
    LG_RETURN_IF_ERROR(Check("write", batch_->Put(key.record(), record.bytes().view())));
  }
  synced_ = false;
  const rocksdb::Status written = database_->Write({}, batch_.get());
  if (batch_->GetDataSize() > kKeptBatchBytes) batch_ = std::make_unique<rocksdb::WriteBatch>();
  batch_->Clear();
  return Check("write", written);
}

absl::Status SegmentStore::Sync() {
  if (!synced_) LG_RETURN_IF_ERROR(Check("sync", database_->SyncWAL()));
  synced_ = true;
  return absl::OkStatus();
}

bool SegmentStore::IsSettledBefore(SegmentId id) const {
  std::vector<rocksdb::LiveFileMetaData> files;
  database_->GetLiveFilesMetaData(&files);
  bool flushed = false;
  for (const rocksdb::LiveFileMetaData& file : files) {
    if (Key::SegmentOf(file.smallestkey) < id && (file.level == 0 || file.being_compacted)) {
      return false;
    }
    flushed = flushed || Key::SegmentOf(file.largestkey) >= id;
  }
  return flushed;
}

absl::Status SegmentStore::SettleBefore(SegmentId id) {
  LG_RETURN_IF_ERROR(Sync());
  const Key last = Key::LastBefore(id);
  const rocksdb::Slice end = last.record();
  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = true;
  options.allow_write_stall = true;
  return Check("trim", database_->CompactRange(options, nullptr, &end));
}

absl::Status SegmentStore::DropBefore(SegmentId id) const {
  const Key last = Key::LastBefore(id);
  const rocksdb::Slice end = last.record();
  return Check("trim", rocksdb::DeleteFilesInRange(
                           database_.get(), database_->DefaultColumnFamily(), nullptr, &end));
}

}  // namespace livegrid::node
