// Files and directories, with errors that name the path and the system's cause.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/status.h"

namespace livegrid::node {

// An open file or directory.
class File {
 public:
  // `flags` are those of open(2). kNotFound if there is no such file.
  static absl::StatusOr<File> Open(std::filesystem::path path, int flags);
  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  const std::filesystem::path& path() const { return path_; }
  int descriptor() const { return descriptor_; }  // Negative once moved from.

  absl::StatusOr<uint64_t> Size() const;
  // kDataLoss if the file ends first.
  absl::StatusOr<std::string> Read(uint64_t offset, size_t size) const;
  absl::Status Write(uint64_t offset, std::string_view bytes) const;
  absl::Status Resize(uint64_t size) const;
  absl::Status Sync() const;
  // Leaves out the file's times.
  absl::Status SyncData() const;
  // As posix_fadvise(2); a size of 0 reaches to the end.
  void Advise(int advice, uint64_t offset = 0, uint64_t size = 0) const;
  // An exclusive lock until the file is closed. False if another holds it.
  absl::StatusOr<bool> TryLock() const;

 private:
  File(std::filesystem::path path, int descriptor);

  std::filesystem::path path_;
  int descriptor_;
};

// A file that replaces another wholly and durably, or not at all. It is written back in small
// ranges as it grows, so that a large one never queues much ahead of another file's sync.
class AtomicFile {
 public:
  static constexpr std::string_view kTemporaryExtension = ".tmp";

  // Writes to `temporary`, which is in the same directory as `target`.
  static absl::StatusOr<AtomicFile> Create(std::filesystem::path target,
                                           std::filesystem::path temporary);
  AtomicFile(AtomicFile&&) noexcept = default;
  AtomicFile& operator=(AtomicFile&&) = delete;
  ~AtomicFile();

  // After a failure, Commit fails too.
  absl::Status Append(std::string_view bytes);
  absl::Status Commit();
  // After a failed Commit, this means that a restart may find either file.
  bool renamed() const { return renamed_; }

 private:
  AtomicFile(File file, std::filesystem::path target);
  absl::Status Write(std::string_view bytes);

  File file_;
  std::filesystem::path target_;
  uint64_t size_ = 0;
  absl::Status failure_;
  bool renamed_ = false;
};

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);
// Atomically, by way of `path` plus the temporary extension.
absl::Status ReplaceFile(const std::filesystem::path& path, std::string_view bytes);
// Durably, if it exists.
absl::Status RemoveFile(const std::filesystem::path& path);

// Durably creates a directory and its parents, if they are missing.
absl::Status CreateDirectory(const std::filesystem::path& path);
absl::Status SyncDirectory(const std::filesystem::path& path);
absl::StatusOr<std::vector<std::filesystem::path>> ListDirectory(const std::filesystem::path& path);
// Removes what interrupted AtomicFiles left, and syncs the directory for any that got to rename.
absl::Status RemoveTemporaries(const std::filesystem::path& path);

}  // namespace livegrid::node
