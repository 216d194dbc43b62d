#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "cli/process/descriptor.h"
#include "common/base/status.h"

namespace livegrid::cli {

// This program's own `serve` in a child process, on free loopback ports. It ignores the LIVEGRID_
// variables and the terminal's Ctrl-C, and is killed if the thread that started it ends first.
class ChildServer {
 public:
  // Returns once the server listens. An error carries the end of its log.
  static absl::StatusOr<std::unique_ptr<ChildServer>> Start(
      const std::filesystem::path& data_dir, const std::vector<std::string>& extra_flags = {});

  ChildServer(const ChildServer&) = delete;
  ChildServer& operator=(const ChildServer&) = delete;
  ~ChildServer() { Stop().IgnoreError(); }

  pid_t pid() const { return pid_; }
  // Both are HOST:PORT.
  const std::string& address() const { return address_; }
  const std::string& http_address() const { return http_address_; }

  // Sends SIGTERM and waits, with SIGKILL to follow if need be. An error unless the server exits 0.
  absl::Status Stop();

 private:
  ChildServer(pid_t pid, Descriptor log) : pid_(pid), log_(std::move(log)) {}

  absl::Status AwaitAddresses();
  // Blocks for more of the log, of which it keeps the end. False once the child has closed it.
  bool ReadLog();

  pid_t pid_;
  bool stopped_ = false;
  Descriptor log_;
  std::string log_tail_;  // Belongs to `drain_` while that runs.
  std::string address_;
  std::string http_address_;
  std::thread drain_;
};

}  // namespace livegrid::cli
