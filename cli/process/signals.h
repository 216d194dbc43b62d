#pragma once

#include <csignal>
#include <future>
#include <optional>
#include <thread>

#include "cli/process/event.h"
#include "common/base/executor.h"
#include "common/base/status.h"
#include "common/wire/system/descriptor.h"

namespace livegrid::cli {

// Makes a closed pipe or a file size limit an error of the write, not the end of the process.
void IgnoreWriteSignals();

// The kernel spares process 1, as a container's command is, the default action of a signal. This
// makes SIGINT and SIGTERM end it all the same, unless it has a StopSignal.
void ObeySignalsAsFirstProcess();

// Turns SIGINT and SIGTERM into something to wait for, for the rest of the process. Make it before
// any thread starts: threads inherit the blocked signals.
class StopSignal {
 public:
  // With `on_hangup`, so does SIGHUP: for a command that must clean up when its terminal closes.
  explicit StopSignal(bool on_hangup = false);

  // All return true once a signal has come or Raise has been called, and ever after.
  bool Wait() const { return Poll(std::nullopt); }
  bool WaitFor(Duration timeout) const { return Poll(timeout); }
  bool WaitUnless(const Event& event) const { return Poll(std::nullopt, event.fd()); }
  // Ends the waiting as a signal would. Thread-safe.
  void Raise() const { raised_.Set(); }
  // Forgets one signal, if one has come, so that the next can be waited for.
  void TakeSignal() const;

 private:
  bool Poll(std::optional<Duration> timeout, int other = -1) const;

  Descriptor signals_;
  Event raised_;
};

// Runs `task` on a thread of its own at a stop signal, if one comes while this object lives. If the
// object is still there a few seconds after a signal, the process ends with `if_stuck`: a reader
// that has stopped reading must not make a command unstoppable.
class StopWatcher {
 public:
  StopWatcher(const StopSignal& signal, Task task, absl::Status if_stuck = absl::OkStatus());
  StopWatcher(const StopWatcher&) = delete;
  StopWatcher& operator=(const StopWatcher&) = delete;
  ~StopWatcher();

 private:
  Event gone_;
  std::promise<void> going_;
  std::thread thread_;
};

}  // namespace livegrid::cli
