#pragma once

#include <csignal>
#include <optional>

#include "cli/process/descriptor.h"
#include "common/base/executor.h"

namespace livegrid::cli {

// Makes a closed pipe or a file size limit an error of the write, not the end of the process.
void IgnoreWriteSignals();

// Turns SIGINT and SIGTERM into something to wait for, for the rest of the process. Make it before
// any thread starts: threads inherit the blocked signals.
class StopSignal {
 public:
  StopSignal();

  // Both return true once a signal has come or Raise has been called, and ever after.
  bool Wait() const { return Poll(std::nullopt); }
  bool WaitFor(Duration timeout) const { return Poll(timeout); }
  // Ends the waiting as a signal would. Thread-safe.
  void Raise() const;

 private:
  bool Poll(std::optional<Duration> timeout) const;

  Descriptor signals_;
  Descriptor raised_;
};

}  // namespace livegrid::cli
