#pragma once

#include <optional>
#include <string>

#include "cli/process/output.h"
#include "common/base/status.h"

namespace livegrid::cli {

// Keeps a session's token from one run to the next. The file never runs ahead of the output.
class ResumeFile {
 public:
  // Reads the file, if there is one, and checks its token.
  static absl::StatusOr<ResumeFile> Open(const std::string& path);

  // As last read or saved. Empty if there is no file, so nobody holds a copy.
  const std::optional<std::string>& token() const { return token_; }

  // Makes `output` durable, and then replaces the file atomically.
  absl::Status Save(const std::string& token, Output& output);

 private:
  explicit ResumeFile(std::string path) : path_(std::move(path)) {}

  std::string path_;
  std::optional<std::string> token_;
};

}  // namespace livegrid::cli
