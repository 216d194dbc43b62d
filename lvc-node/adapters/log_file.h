#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/buffer.h"
#include "common/base/status.h"
#include "lvc-node/adapters/file.h"

namespace livegrid::node {

// A file that grows by parcels: runs of bytes that a crash keeps or loses whole. Its `id` is part
// of every checksum, so no file passes for another. docs/formats.md has the layout.
//
// Small parcels overwrite zeros that were written ahead of them. Such a write changes none of the
// file system's own records, which halves the time and the CPU of its sync.
class LogFile {
 public:
  struct Parcel {
    uint64_t offset = 0;  // Of its bytes.
    uint64_t size = 0;
    uint64_t checksum = 0;

    // Where the next one begins.
    uint64_t end() const;
  };
  struct Contents {
    Buffer file;
    std::vector<Parcel> parcels;

    Buffer BytesOf(const Parcel& parcel) const {
      return file.Slice(file.view().substr(parcel.offset, parcel.size));
    }
  };

  // The file appears durably with these parcels, or not at all, and is ready for Append.
  static absl::StatusOr<LogFile> Create(const std::filesystem::path& path, uint64_t id,
                                        std::span<const std::string_view> parcels);
  // `flags` are those of open(2).
  static absl::StatusOr<LogFile> Open(const std::filesystem::path& path, uint64_t id, int flags);

  const File& file() const { return file_; }

  // For a parcel that is known to have been synced. The first begins at 0.
  absl::StatusOr<Parcel> Find(uint64_t begin) const;
  absl::StatusOr<std::string> Read(const Parcel& parcel) const;

  // The parcels on the disk, up to the first whose write was interrupted. kDataLoss if one was
  // written whole and has been damaged since.
  absl::StatusOr<Contents> Scan() const;
  // Durably drops what follows `last`, and makes the file ready for Append.
  absl::Status ResumeAfter(const Parcel& last);

  // The parts, end to end, are one parcel.
  absl::StatusOr<Parcel> Append(std::span<const std::string_view> parts);
  absl::Status Sync();
  // Durably appends an empty parcel, and gives back the space after it.
  absl::Status End();
  // Whether such a parcel is the last thing in the file.
  bool HasEnded() const;

 private:
  LogFile(File file, uint64_t id) : file_(std::move(file)), id_(id) {}

  absl::Status Damaged(uint64_t offset) const;

  File file_;
  uint64_t id_;
  uint64_t end_ = 0;
  uint64_t synced_ = 0;
  uint64_t size_ = 0;   // Zeros lie between `end_` and this.
  std::string buffer_;  // Kept for its memory.
};

}  // namespace livegrid::node
