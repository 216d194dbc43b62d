#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "common/base/counters.h"
#include "common/base/latest.h"
#include "common/wire/system/thread_loop.h"
#include "lvc-node/shortage.h"

namespace livegrid::cli {

// Watches the process's memory and the free disk, on a thread of its own. Each Watch is called at
// most once, and has looked once when it returns.
class ResourceMonitor {
 public:
  explicit ResourceMonitor(Counters& counters);

  // A limit of 0 is none. `on_change` hears, on that thread, whether memory is short.
  void WatchMemory(uint64_t limit, std::function<void(bool)> on_change = nullptr);
  // The usual reserve is limits::kDiskReserveBytes, or a tenth of a small volume.
  void WatchDisk(std::string directory, std::optional<uint64_t> reserve);

  LatestPtr<node::Shortage> shortage() const { return latest_; }

 private:
  void Repeat(Duration pause, void (ResourceMonitor::*look)());
  void LookAtMemory();
  void LookAtDisk();
  void Publish(absl::Status& part, const absl::Status& cause, Counter gauge, const char* relief);

  Counters& counters_;
  uint64_t memory_limit_ = 0;
  std::function<void(bool)> on_memory_change_;
  Time next_trim_;
  std::string directory_;
  std::optional<uint64_t> reserve_;
  node::Shortage shortage_;
  std::shared_ptr<Latest<node::Shortage>> latest_ = std::make_shared<Latest<node::Shortage>>();
  ThreadLoop loop_{"resources"};
};

}  // namespace livegrid::cli
