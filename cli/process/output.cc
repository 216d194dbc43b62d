#include "cli/process/output.h"

#include <poll.h>

#include "cli/process/system_error.h"

namespace livegrid::cli {
namespace {

absl::Status ReaderGone() { return absl::CancelledError("the output's reader has left"); }

}  // namespace

absl::Status Output::Flush() {
  std::string_view rest = buffer_;
  while (status_.ok() && !rest.empty()) {
    const ssize_t written = write(fd_, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno == EAGAIN) {
      // Another process that shares the descriptor has made it non-blocking.
      pollfd writable{.fd = fd_, .events = POLLOUT};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      status_ = errno == EPIPE ? ReaderGone() : SystemError("cannot write the output");
    }
  }
  buffer_.clear();
  return status_;
}

bool IsReaderGone(const absl::Status& status) { return status == ReaderGone(); }

}  // namespace livegrid::cli
