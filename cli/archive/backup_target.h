#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/process/output.h"
#include "common/wire/system/descriptor.h"
#include "lvc-node/adapters/file.h"

namespace livegrid::cli {

// Where a backup goes. A regular file appears whole and durable at Commit, or not at all, and only
// its owner may read it. A pipe or a device is written as the bytes come.
class BackupTarget {
 public:
  // "-" is standard output.
  static absl::StatusOr<BackupTarget> Open(const std::string& path);

  absl::Status Append(std::string_view bytes);
  absl::Status Commit() { return file_ ? file_->Commit() : absl::OkStatus(); }

 private:
  BackupTarget() = default;

  std::optional<node::AtomicFile> file_;
  Descriptor stream_;  // If there is neither, it is standard output.
};

}  // namespace livegrid::cli
