#pragma once

#include <utility>

#include "common/wire/system/descriptor.h"

namespace livegrid::cli {

// The signals that a shell acts on, for the rest of the process. Make it before any thread starts:
// threads inherit the blocked signals.
class ShellSignals {
 public:
  ShellSignals();

  // Readable when a signal has come that Look has not seen.
  int fd() const { return fd_.get(); }
  // Takes note of the signals that have come. Never blocks.
  void Look();

  // Ctrl-C, or the end: whatever is running should stop.
  bool Interrupted() {
    Look();
    return interrupted_ || ending_;
  }
  void ForgetInterrupt() {
    Look();
    interrupted_ = false;
  }
  // SIGTERM or SIGHUP.
  bool ending() const { return ending_; }
  // Since the last call.
  bool TakeResized() { return std::exchange(resized_, false); }
  bool TakeContinued() { return std::exchange(continued_, false); }

 private:
  Descriptor fd_;
  bool interrupted_ = false;
  bool ending_ = false;
  bool resized_ = false;
  bool continued_ = false;
};

}  // namespace livegrid::cli
