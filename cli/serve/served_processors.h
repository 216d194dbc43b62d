#pragma once

#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <string>

#include "cli/processor/settings_flag.h"
#include "cli/role/plugin_flag.h"
#include "cli/role/server_process.h"
#include "cli/serve/standalone_grid.h"
#include "common/wire/system/thread_loop.h"
#include "processor/host/host.h"

namespace livegrid::cli {

// The processors inside `serve`: its plugins', and `views` once there is a view. Each has a thread
// of its own, so a slow one holds up no client, and one that fails is tried again.
//
// For the main thread. Destroy it after the grid has stopped, which until then may post to it.
class ServedProcessors {
 public:
  explicit ServedProcessors(ServerProcess& process) : process_(process) {}

  // Checks each plugin's declaration and settings. `plugins` must outlive this object.
  absl::Status Prepare(const Plugins& plugins, SettingsFlag& settings);
  void Start(StandaloneGrid& grid);
  // Call it before the grid stops. An error names a processor that is stuck in a step: this object
  // then cannot be destroyed, and the process must exit without that.
  absl::Status Stop();

 private:
  // But for `name` and `loop`, it is used on that loop.
  struct Guest {
    explicit Guest(const std::string& name) : name(name), loop(name) {}

    std::string name;
    ThreadLoop loop;
    std::function<std::unique_ptr<processor::Host>(const processor::HostContext&)> start;
    std::unique_ptr<GatewayApi> gateway;
    std::unique_ptr<Coordinator::Handle> watch;
    std::unique_ptr<processor::Host> host;
  };

  void Launch(Guest& guest);
  void LaunchAtFirstView(Guest& guest, Coordinator& coordinator);
  static std::future<void> Dismiss(Guest& guest);

  ServerProcess& process_;
  std::deque<Guest> guests_;
};

}  // namespace livegrid::cli
