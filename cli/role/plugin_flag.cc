#include "cli/role/plugin_flag.h"

#include <algorithm>
#include <utility>

#include "cli/process/log.h"
#include "common/plugin/adapters/loader.h"

namespace livegrid::cli {

absl::StatusOr<Plugins> Plugins::Load(std::span<const std::string> names_or_paths) {
  Plugins plugins;
  for (const std::string& name_or_path : names_or_paths) {
    if (name_or_path == kViewsPlugin) continue;  // It is part of the program.
    LG_ASSIGN_OR_RETURN(Plugin plugin, LoadPlugin(name_or_path));
    if (std::ranges::count(plugins.loaded, plugin.name, &Plugin::name) != 0) {
      return InvalidArgument("--plugin {}: another plugin is named \"{}\" too",
                             Excerpt(name_or_path), Excerpt(plugin.name));
    }
    plugins.loaded.push_back(std::move(plugin));
  }
  LG_ASSIGN_OR_RETURN(plugins.functions, NativeFunctions::Of(plugins.loaded));
  return plugins;
}

void Plugins::Announce() const {
  for (const NativeFunction& function : functions->all()) {
    LogInfo("plugin {} adds {}", Excerpt(function.plugin), function.signature);
  }
}

void DeclareFunctionPlugins(FlagSet& flags, std::vector<std::string>& names_or_paths) {
  flags.List("plugin", names_or_paths, "NAME|FILE",
             "plugins whose functions queries may call; every node and gateway needs them");
}

}  // namespace livegrid::cli
