#pragma once

#include <map>
#include <mutex>
#include <string>

#include "processor/host/plugin/plugin_counters.h"

namespace livegrid::cli {

// The counters that a process's plugins have named. Thread-safe.
class PluginMetrics {
 public:
  // They last as long as this object.
  processor::PluginCounters& Of(const std::string& plugin);

  // For /metrics: livegrid_plugin_NAME_total{plugin="PLUGIN"}.
  std::string Text() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, processor::PluginCounters> plugins_;
};

}  // namespace livegrid::cli
