#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "common/base/executor.h"
#include "common/base/status.h"
#include "common/wire/system/descriptor.h"

namespace livegrid::cli {

// A file, a pipe or a terminal, read as its bytes come.
class Input {
 public:
  // "-" is standard input.
  static absl::StatusOr<Input> Open(const std::string& path);
  static absl::StatusOr<Input> Of(Descriptor fd, std::string name);
  // Of a regular file: another reader, from where this one began. Neither moves the other.
  absl::StatusOr<Input> Again() const;

  // Fit for a message.
  const std::string& name() const { return name_; }
  // Only a regular file has one.
  std::optional<uint64_t> size() const { return size_; }
  bool is_terminal() const { return isatty(fd_.get()) != 0; }

  // Waits up to `timeout` until a Read would not block.
  bool WaitReadable(Duration timeout) const;
  // Blocks until there are bytes, and appends up to `most` of them. Returns 0 at the end.
  absl::StatusOr<size_t> Read(size_t most, std::string& out);

 private:
  Input(Descriptor fd, std::string name) : fd_(std::move(fd)), name_(std::move(name)) {}

  Descriptor fd_;
  std::string name_;
  std::optional<uint64_t> size_;
  off_t start_ = 0;
  std::optional<off_t> place_;  // If it does not use the descriptor's own.
};

// Without a byte order mark. Fails if the file has more than `limit` bytes.
absl::StatusOr<std::string> ReadWholeFile(const std::string& path, size_t limit);

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

}  // namespace livegrid::cli
