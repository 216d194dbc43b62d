#include "cli/role/resource_monitor.h"

#include <malloc.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "cli/process/log.h"
#include "common/base/byte_size.h"
#include "common/base/limits.h"
#include "common/wire/system/resident_memory.h"
#include "common/wire/system/run_on.h"

namespace livegrid::cli {
namespace {

constexpr auto kPause = std::chrono::milliseconds(20);
constexpr auto kLeastTrimPause = std::chrono::milliseconds(250);
constexpr size_t kLeastStatementBytes = 4 * limits::kRowBytes;
// A shortage ends this part of the limit short of it, so that it does not come and go.
constexpr uint64_t kMarginDivisor = 20;

}  // namespace

ResourceMonitor::ResourceMonitor(Counters& counters) : counters_(counters) { latest_->Set({}); }

void ResourceMonitor::WatchMemory(uint64_t limit, std::function<void(bool)> on_change) {
  if (limit == 0) return;
  counters_.Set(Counter::kMemoryLimit, limit);
  RunOn(loop_, [&] {
    memory_limit_ = limit;
    shortage_.statement_bytes =
        std::clamp<size_t>(limit / 8, kLeastStatementBytes, limits::kStatementBytes);
    latest_->Set(shortage_);
    on_memory_change_ = std::move(on_change);
    Repeat(kPause, &ResourceMonitor::LookAtMemory);
  });
}

void ResourceMonitor::WatchDisk(std::string directory, std::optional<uint64_t> reserve) {
  RunOn(loop_, [&] {
    directory_ = std::move(directory);
    reserve_ = reserve;
    Repeat(kPause * 2, &ResourceMonitor::LookAtDisk);
  });
}

void ResourceMonitor::Repeat(Duration pause, void (ResourceMonitor::*look)()) {
  (this->*look)();
  loop_.PostAt(loop_.Now() + pause, [this, pause, look] { Repeat(pause, look); });
}

void ResourceMonitor::LookAtMemory() {
  const bool was_short = !shortage_.memory.ok();
  const uint64_t bar = memory_limit_ - (was_short ? memory_limit_ / kMarginDivisor : 0);
  // What has been freed stays resident until the allocator is asked to give it back. That holds
  // its locks, so it gets at most a fiftieth of the time.
  if (const Time start = loop_.Now(); ResidentBytes() > bar && start >= next_trim_) {
    malloc_trim(0);
    next_trim_ = start + std::max<Duration>(kLeastTrimPause, (loop_.Now() - start) * 50);
  }
  const bool is_short = ResidentBytes() > bar;
  if (is_short == was_short) return;
  if (on_memory_change_) on_memory_change_(is_short);
  Publish(shortage_.memory,
          is_short ? LimitExceeded("the server's memory is at the limit of {} (--max-memory)",
                                   ByteSizeText(memory_limit_))
                   : absl::OkStatus(),
          Counter::kMemoryShort, "memory is below --max-memory again");
}

void ResourceMonitor::LookAtDisk() {
  struct statvfs volume{};
  // Some file systems report no size at all.
  if (statvfs(directory_.c_str(), &volume) != 0 || volume.f_blocks == 0) return;
  const uint64_t free = volume.f_bavail * volume.f_frsize;
  const uint64_t tenth = volume.f_blocks * volume.f_frsize / 10 / limits::kKiB * limits::kKiB;
  const uint64_t reserve = reserve_.value_or(std::min<uint64_t>(limits::kDiskReserveBytes, tenth));
  counters_.Set(Counter::kDiskFree, free);
  counters_.Set(Counter::kDiskReserve, reserve);

  const bool was_short = !shortage_.disk.ok();
  const bool is_short = free < reserve + (was_short ? reserve / kMarginDivisor : 0);
  if (is_short == was_short) return;
  Publish(shortage_.disk,
          is_short ? LimitExceeded("the server's disk has less free than the reserve of {} "
                                   "(--disk-reserve)",
                                   ByteSizeText(reserve))
                   : absl::OkStatus(),
          Counter::kDiskShort, "the disk has more than --disk-reserve free again");
}

void ResourceMonitor::Publish(absl::Status& part, const absl::Status& cause, Counter gauge,
                              const char* relief) {
  part = cause;
  latest_->Set(shortage_);
  counters_.Set(gauge, cause.ok() ? 0 : 1);
  cause.ok() ? LogInfo("{}", relief) : LogWarning("{}", Message(cause));
}

}  // namespace livegrid::cli
