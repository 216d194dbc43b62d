#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/base/status.h"
#include "common/wire/etcd/etcd_coordinator.h"

namespace livegrid::cli {

// Stores in etcd the map that gateway::RebuildMap makes of the one in a stopped node's directory,
// and says what it did. It blocks, and leaves the directory as it is.
absl::StatusOr<std::vector<std::string>> RebuildEtcd(EtcdOptions options,
                                                     const std::filesystem::path& data_dir);

}  // namespace livegrid::cli
