// --plugin, which every role takes.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cli/flags/flag_set.h"
#include "common/plugin/plugin.h"
#include "common/query/functions/native_functions.h"

namespace livegrid::cli {

// The processor that is part of the program, and its usual group.
inline constexpr const char* kViewsPlugin = "views";

struct Plugins {
  // Loads each of the flag's values, and so runs its code. Two with one name are an error.
  static absl::StatusOr<Plugins> Load(std::span<const std::string> names_or_paths);

  // Logs the functions of each.
  void Announce() const;

  std::vector<Plugin> loaded;
  std::shared_ptr<const NativeFunctions> functions;  // Never null after Load.
};

// For the roles of a cluster, which run no processors.
void DeclareFunctionPlugins(FlagSet& flags, std::vector<std::string>& names_or_paths);

}  // namespace livegrid::cli
