#pragma once

#include <string>
#include <vector>

#include "common/base/status.h"

namespace livegrid::cli {

// One `key: value` or `key: [values]` of a YAML configuration file.
struct ConfigEntry {
  std::string section;  // The command that it stands under; empty at the top level.
  std::string key;
  std::vector<std::string> values;
  int line = 0;
};

// Checks the file's shape, not its names. An error gives the path and the line.
absl::StatusOr<std::vector<ConfigEntry>> ReadConfigFile(const std::string& path);

}  // namespace livegrid::cli
