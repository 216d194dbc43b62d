#include "common/wire/system/cores.h"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>
#include <thread>

namespace livegrid {
namespace {

namespace fs = std::filesystem;

// No quota is "max" in v2, which reads as 0, and -1 in v1.
std::optional<size_t> QuotaOf(const fs::path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  if (std::ifstream v2(group / "cpu.max"); v2) {
    v2 >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<size_t>(((quota - 1) / period) + 1);
}

size_t AffinityCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return std::thread::hardware_concurrency();
  return static_cast<size_t>(CPU_COUNT(&cores));
}

}  // namespace

std::optional<size_t> CgroupCoreLimit(const fs::path& root) {
  std::optional<size_t> limit;
  std::ifstream groups(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, path)) {
    const bool v2 = controllers.empty();
    if (!v2 && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const fs::path mount = root / (v2 ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");
    // A container may see its own group at the mount point, under the host's name for it.
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      if (const auto quota = QuotaOf(mount / group)) {
        limit = std::min(*quota, limit.value_or(*quota));
      }
      if (group.empty()) break;
    }
  }
  return limit;
}

size_t UsableCores() {
  const size_t cores = std::max<size_t>(AffinityCores(), 1);
  return std::min(cores, CgroupCoreLimit("/").value_or(cores));
}

}  // namespace livegrid
