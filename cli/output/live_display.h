#pragma once

#include <optional>

#include "cli/output/dashboard.h"
#include "cli/output/screen.h"
#include "common/base/executor.h"

namespace livegrid::cli {

// Keeps a dashboard on show: in place on a terminal, at most 20 times a second, and elsewhere as
// one plain page after another, at most once a second. Used and destroyed on `executor`.
class LiveDisplay {
 public:
  // Calls `quit` when the user types `q` or the output fails.
  LiveDisplay(Executor& executor, Output& output, Dashboard& dashboard, Canvas page, Task quit);

 private:
  void Tick();
  absl::Status DrawInPlace();
  absl::Status PrintPage();

  Executor& executor_;
  Output& output_;
  Dashboard& dashboard_;
  Canvas page_;
  Task quit_;
  bool in_place_;
  std::optional<Screen> screen_;
  Trigger tick_;
};

}  // namespace livegrid::cli
