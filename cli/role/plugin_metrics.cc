#include "cli/role/plugin_metrics.h"

#include <absl/strings/str_replace.h>

namespace livegrid::cli {

processor::PluginCounters& PluginMetrics::Of(const std::string& plugin) {
  const std::lock_guard lock(mutex_);
  return plugins_[plugin];
}

std::string PluginMetrics::Text() const {
  // Prometheus wants the samples of one metric together.
  std::map<std::string, std::string> samples;
  const std::lock_guard lock(mutex_);
  for (const auto& [plugin, counters] : plugins_) {
    const std::string label =
        absl::StrReplaceAll(plugin, {{"\\", R"(\\)"}, {"\"", R"(\")"}, {"\n", R"(\n)"}});
    for (const auto& [name, value] : counters.Read()) {
      const std::string metric = fmt::format("livegrid_plugin_{}_total", name);
      samples[metric] += fmt::format("{}{{plugin=\"{}\"}} {}\n", metric, label, value);
    }
  }
  std::string text;
  for (const auto& [metric, lines] : samples) {
    text += fmt::format("# HELP {0} A plugin's own count.\n# TYPE {0} counter\n{1}", metric, lines);
  }
  return text;
}

}  // namespace livegrid::cli
