#pragma once

#include <unistd.h>

#include <string>

#include "common/base/status.h"

namespace livegrid::cli {

// Buffered, blocking writes to a descriptor that this does not own. After a failure everything is
// dropped, and every Flush returns that failure.
class Output {
 public:
  explicit Output(int fd = STDOUT_FILENO) : fd_(fd) {}

  bool is_terminal() const { return isatty(fd_) != 0; }
  int fd() const { return fd_; }

  // Append to this, then flush.
  std::string& buffer() { return buffer_; }
  void FlushIfFull() {
    if (buffer_.size() >= kFullBytes) Flush().IgnoreError();
  }
  absl::Status Flush();

 private:
  static constexpr size_t kFullBytes = size_t{64} * 1024;

  int fd_;
  std::string buffer_;
  absl::Status status_;
};

// Whether a Flush failed because the reader closed its end, as `head` does. That is no error.
bool IsReaderGone(const absl::Status& status);

}  // namespace livegrid::cli
