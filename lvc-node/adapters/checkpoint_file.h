// One partition's checkpoint as a file of checksummed pieces; docs/formats.md has the bytes. Both
// directions hold one piece in memory at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <utility>

#include "common/base/buffer.h"
#include "common/base/ids.h"
#include "common/base/status.h"
#include "lvc-node/adapters/file.h"
#include "lvc-node/adapters/segment_index.h"
#include "lvc-node/partition/journal.h"

namespace livegrid::node {

// Replaces the partition's checkpoint in `directory` at Commit, and leaves no trace without one.
class CheckpointFileWriter {
 public:
  // `attempt` tells apart the writers of one partition that exist at the same time.
  static absl::StatusOr<CheckpointFileWriter> Start(const std::filesystem::path& directory,
                                                    PartitionId partition, Generation generation,
                                                    Sequence sequence, uint64_t attempt);
  absl::Status Add(const Buffer& piece);
  absl::Status Commit();
  bool renamed() const { return file_.renamed(); }

 private:
  explicit CheckpointFileWriter(AtomicFile file) : file_(std::move(file)) {}

  AtomicFile file_;
  uint64_t pieces_ = 0;
};

// Holds the file open, so it goes on reading one that has been replaced or removed.
class CheckpointFileReader final : public Journal::CheckpointReader {
 public:
  // Of no checkpoint.
  CheckpointFileReader() = default;
  // Reads only the header. A missing file is no checkpoint.
  static absl::StatusOr<CheckpointFileReader> Open(const std::filesystem::path& directory,
                                                   PartitionId partition);

  bool exists() const { return file_.has_value(); }
  Generation generation() const { return generation_; }
  Sequence sequence() const override { return sequence_; }
  absl::StatusOr<std::optional<Buffer>> Next() override;

 private:
  std::optional<File> file_;
  Generation generation_{};
  Sequence sequence_{};
  uint64_t size_ = 0;
  uint64_t offset_ = 0;  // Of the next piece.
  uint64_t pieces_ = 0;  // Before it.
};

// Fails only for a checkpoint in `directory` whose header is whole and of another version.
absl::Status CheckCheckpointVersions(const std::filesystem::path& directory);

absl::Status RemoveCheckpoint(const std::filesystem::path& directory, PartitionId partition);

}  // namespace livegrid::node
