#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "common/base/status.h"
#include "common/wire/system/descriptor.h"

namespace livegrid::cli {

// A program in the background. It ignores the LIVEGRID_ and ETCD_ variables and the terminal's
// Ctrl-C, and is killed if the thread that started it ends first. Errors carry the end of its log.
class ChildProcess {
 public:
  // Called on a thread of its own. The last line says how the program ended.
  using LogReader = std::function<void(std::string_view name, std::string_view line)>;

  // `name` is for messages. The first argument is the program's path.
  static absl::StatusOr<std::unique_ptr<ChildProcess>> Start(std::string name,
                                                             std::vector<std::string> arguments,
                                                             LogReader reader = nullptr);
  ~ChildProcess();

  const std::string& name() const { return name_; }
  pid_t pid() const { return pid_; }

  // Waits for `marker` in the log, and gives the word after it.
  absl::StatusOr<std::string> AwaitWordAfter(std::string_view marker);
  absl::Status CheckRunning();

  // Sends SIGTERM and waits, with SIGKILL to follow if need be. An error unless it exits 0.
  absl::Status Stop();
  // Sends SIGKILL and waits.
  void Kill();

 private:
  ChildProcess(std::string name, pid_t pid, Descriptor log, LogReader reader);

  void ReadLog(const Descriptor& log, const LogReader& reader);
  void Reap();
  std::string HowItEnded() const;
  absl::Status Ending() const;

  std::string name_;
  pid_t pid_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::string log_tail_;
  std::optional<int> wait_status_;  // Once there is one, `pid_` may be another process's.
  std::thread follower_;
};

std::string OwnProgram();
// The first executable of that name in $PATH.
std::optional<std::string> FindOnPath(std::string_view name);

}  // namespace livegrid::cli
