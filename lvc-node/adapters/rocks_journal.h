#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>

#include "common/base/executor.h"
#include "common/base/limits.h"
#include "common/base/status.h"
#include "lvc-node/partition/journal.h"

namespace livegrid::node {

// When a segment, the unit of flushing and trimming, is full. Up to three are in memory.
struct SegmentLimits {
  size_t bytes = limits::kJournalSegmentBytes;
  Duration span = limits::kJournalSegmentSpan;  // Between its records' times.
};

// Opens or creates the journal on disk: records in RocksDB, and a checkpoint file for each
// partition. The caller has `directory` to itself. kDataLoss if the records and the checkpoints do
// not meet.
absl::StatusOr<std::unique_ptr<Journal>> OpenRocksJournal(const std::filesystem::path& directory,
                                                          size_t partition_count,
                                                          const SegmentLimits& limits = {});

}  // namespace livegrid::node
