#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "common/base/executor.h"
#include "common/base/status.h"

namespace livegrid::cli {

// Notices a loop that has run no task for limits::kNodeHang. It counts its own checks rather than
// time, so a pause of the whole process is no alarm. Thread-safe. It must outlive the running of
// `watcher`.
class Watchdog {
 public:
  explicit Watchdog(Executor& watcher);

  // Watches these in the place of any others, which are left alone once this returns. `on_hang`
  // runs on `watcher`, at most once, and must not call this object.
  void Watch(const std::vector<Executor*>& loops, Callback<absl::Status> on_hang = nullptr);
  void Release() { Watch({}); }

  // An error for as long as one of them hangs.
  absl::Status health() const;

 private:
  struct Watched {
    Executor* loop = nullptr;
    std::shared_ptr<std::atomic<uint32_t>> unanswered = std::make_shared<std::atomic<uint32_t>>();
  };

  void Check();
  absl::Status HealthLocked() const;

  Executor& watcher_;
  mutable std::mutex mutex_;
  std::vector<Watched> watched_;
  Callback<absl::Status> on_hang_;
};

}  // namespace livegrid::cli
