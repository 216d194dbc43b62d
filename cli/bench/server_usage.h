#pragma once

#include <cstdint>
#include <string>

#include "common/base/status.h"

namespace livegrid::cli::bench {

// What a server has used since it started.
struct ServerUsage {
  double cpu_seconds = 0;
  double allocations = 0;  // Zero in a build that does not count them.
  double resident_bytes = 0;
  double candidates = 0;
  double syncs = 0;
  double merged = 0;
  double processor_changes = 0;

  ServerUsage& operator+=(const ServerUsage& other);
};

// Reads /metrics at HOST:PORT.
absl::StatusOr<ServerUsage> ReadServerUsage(const std::string& http_address);
// The same for /readyz.
absl::Status CheckReady(const std::string& http_address);

// Of this process.
double OwnCpuSeconds();

}  // namespace livegrid::cli::bench
