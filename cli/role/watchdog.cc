#include "cli/role/watchdog.h"

#include <chrono>
#include <utility>

#include "common/base/limits.h"

namespace livegrid::cli {
namespace {

constexpr auto kInterval = std::chrono::seconds(2);

}  // namespace

Watchdog::Watchdog(Executor& watcher) : watcher_(watcher) {
  watcher_.Post([this] { Check(); });
}

void Watchdog::Watch(const std::vector<Executor*>& loops, Callback<absl::Status> on_hang) {
  const std::lock_guard lock(mutex_);
  watched_.clear();
  for (Executor* loop : loops) watched_.push_back({loop});
  on_hang_ = std::move(on_hang);
}

absl::Status Watchdog::health() const {
  const std::lock_guard lock(mutex_);
  return HealthLocked();
}

absl::Status Watchdog::HealthLocked() const {
  for (const Watched& each : watched_) {
    if (each.unanswered->load() * kInterval <= limits::kNodeHang) continue;
    return DeadlineExceeded("a loop has been busy for over the limit of {} s",
                            limits::kNodeHang.count());
  }
  return absl::OkStatus();
}

void Watchdog::Check() {
  watcher_.PostAt(watcher_.Now() + kInterval, [this] { Check(); });
  const std::lock_guard lock(mutex_);
  for (const auto& [loop, unanswered] : watched_) {
    if ((*unanswered)++ == 0) loop->Post([count = unanswered] { *count = 0; });
  }
  const absl::Status found = HealthLocked();
  if (!found.ok() && on_hang_) std::exchange(on_hang_, nullptr)(found);
}

}  // namespace livegrid::cli
