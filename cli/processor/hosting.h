// What `processor` and `serve` both do for a processor's host.
#pragma once

#include <string_view>

#include "common/base/executor.h"
#include "common/base/status.h"
#include "processor/host/host.h"

namespace livegrid::cli {

void LogForProcessor(processor::Severity severity, std::string_view text);

// Host::Leave, but `done` runs within a moment even if the grid cannot be reached. The host's
// shares then wait for its lease to end.
void LeaveSoon(Executor& loop, processor::Host& host, Task done);

// The error of a process that ends without waiting for this plugin's code to return.
absl::Status StuckIn(std::string_view plugin);

}  // namespace livegrid::cli
