#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>

#include "common/base/executor.h"
#include "common/base/limits.h"
#include "common/base/status.h"
#include "lvc-node/partition/journal.h"

namespace livegrid::node {

// When a segment, the unit of trimming, is full.
struct SegmentLimits {
  size_t bytes = limits::kJournalSegmentBytes;
  Duration span = limits::kJournalSegmentSpan;  // Between its records' times.
};

// Records in segment files, and a checkpoint file for each partition.
class DiskJournal : public Journal {
 public:
  // Ends the open segment, so that the next opening has no records to check.
  virtual absl::Status Close() = 0;
};

// The caller has `directory` to itself. Only with `create` is what is missing made; otherwise that
// is kDataLoss, as it is if the records and the checkpoints do not meet.
absl::StatusOr<std::unique_ptr<DiskJournal>> OpenDiskJournal(const std::filesystem::path& directory,
                                                             bool create, size_t partition_count,
                                                             const SegmentLimits& limits = {});

// Fails if any file is of another version, even beside damage that opening would meet first.
absl::Status CheckDiskJournalVersions(const std::filesystem::path& directory);

// Makes durable what a killed process appended and did not sync, without opening the journal.
absl::Status SyncDiskJournal(const std::filesystem::path& directory);

// Durably moves whatever there is of a journal that is not open, replacing what `to` has of one.
absl::Status MoveDiskJournal(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace livegrid::node
