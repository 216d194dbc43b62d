#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <utility>

#include "common/base/buffer.h"
#include "common/base/status.h"
#include "lvc-node/adapters/file.h"
#include "lvc-node/adapters/rocks_journal.h"

namespace livegrid::node {

// Everything that a server keeps on disk, locked against other servers while this object lives.
// Calls block. docs/formats.md describes the files.
class DataDirectory {
 public:
  // Creates the directory if it is missing or empty. One that is in use, has a newer format or
  // holds something else is refused and left untouched.
  static absl::StatusOr<DataDirectory> Open(const std::filesystem::path& path);

  // The encoded cluster map last saved, if there is one. kDataLoss if it is damaged, or missing
  // once there has been a journal: save the first one before opening that.
  absl::StatusOr<std::optional<Buffer>> LoadMap() const;
  // Atomic and durable. One call at a time, from any thread.
  absl::Status SaveMap(const Buffer& encoded_map) const;

  // The journal must not outlive this object, and the count must be the same at every start.
  // It is created only once: after that, a missing journal is kDataLoss.
  absl::StatusOr<std::unique_ptr<DiskJournal>> OpenJournal(size_t partition_count) const;

 private:
  explicit DataDirectory(File directory) : directory_(std::move(directory)) {}

  File directory_;  // Holds the lock.
};

}  // namespace livegrid::node
