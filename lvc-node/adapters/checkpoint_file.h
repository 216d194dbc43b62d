// One partition's checkpoint as a file of checksummed pieces; docs/formats.md has the bytes. Both
// directions hold one piece in memory at a time.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <filesystem>
#include <utility>

#include "common/base/buffer.h"
#include "common/base/ids.h"
#include "common/base/status.h"
#include "lvc-node/adapters/file.h"

namespace livegrid::node {

// Replaces the partition's checkpoint in `directory` at Commit, and leaves no trace without one.
class CheckpointFileWriter {
 public:
  // `attempt` tells apart the writers of one partition that exist at the same time.
  static absl::StatusOr<CheckpointFileWriter> Start(const std::filesystem::path& directory,
                                                    PartitionId partition, Sequence sequence,
                                                    uint64_t attempt);
  absl::Status Add(const Buffer& piece);
  absl::Status Commit();

 private:
  explicit CheckpointFileWriter(AtomicFile file) : file_(std::move(file)) {}

  AtomicFile file_;
  uint64_t pieces_ = 0;
};

// Both give sequence 0 if the partition has no checkpoint, and kDataLoss for damage that they meet.
absl::StatusOr<Sequence> ReadCheckpointSequence(const std::filesystem::path& directory,
                                                PartitionId partition);
absl::StatusOr<Sequence> ReadCheckpoint(const std::filesystem::path& directory,
                                        PartitionId partition,
                                        absl::FunctionRef<absl::Status(const Buffer&)> visit);

}  // namespace livegrid::node
