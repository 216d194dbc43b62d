#pragma once

#include <absl/functional/function_ref.h>

#include <chrono>

#include "client/cpp/adapters/client.h"

namespace livegrid::cli {

// Runs the client's loop until `done` holds. That is tested after each Client::Stop, and often
// enough besides that a key or a signal seems to act at once.
inline void RunUntil(client::Client& client, absl::FunctionRef<bool()> done) {
  constexpr Duration kInterval = std::chrono::milliseconds(50);
  Trigger look(client.executor(), [&client] { client.Stop(); });
  while (!done()) {
    look.PullAt(client.executor().Now() + kInterval);
    client.Run();
  }
}

}  // namespace livegrid::cli
