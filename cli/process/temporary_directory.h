#pragma once

#include <filesystem>
#include <string_view>
#include <utility>

#include "common/base/status.h"

namespace livegrid::cli {

// A new private directory, removed with its contents when this object goes.
class TemporaryDirectory {
 public:
  // Named `prefix` and a random ending, in `parent`, or else in $TMPDIR or /tmp.
  static absl::StatusOr<TemporaryDirectory> Create(std::string_view prefix,
                                                   std::filesystem::path parent = {});

  TemporaryDirectory(TemporaryDirectory&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  TemporaryDirectory& operator=(TemporaryDirectory&& other) noexcept {
    path_.swap(other.path_);
    return *this;
  }
  ~TemporaryDirectory();

  const std::filesystem::path& path() const { return path_; }

 private:
  explicit TemporaryDirectory(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
};

}  // namespace livegrid::cli
