#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace livegrid {

// The cores that this process may keep busy, by its affinity and its cgroup's quota; at least 1.
size_t UsableCores();

// The tightest CPU quota of this process's cgroup (v1 or v2) and its ancestors, in cores rounded
// up. `root` holds the proc and sys file systems.
std::optional<size_t> CgroupCoreLimit(const std::filesystem::path& root);

}  // namespace livegrid
