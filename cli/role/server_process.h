#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "cli/process/signals.h"
#include "cli/role/plugin_metrics.h"
#include "cli/role/resource_monitor.h"
#include "cli/role/server_flags.h"
#include "cli/role/watchdog.h"
#include "cli/security/security.h"
#include "common/base/counters.h"
#include "common/base/status.h"
#include "common/wire/http/http_server.h"
#include "common/wire/system/thread_loop.h"

namespace livegrid::cli {

// What every server's process has, whatever its role: counters, monitoring and a way to end. Make
// it before any thread starts. Monitor and the waits are for the main thread; the rest is for any.
class ServerProcess {
 public:
  // Answers a request, or gives it back.
  using Routes = std::function<std::unique_ptr<HttpExchange>(std::unique_ptr<HttpExchange>)>;

  explicit ServerProcess(const ProcessSettings& settings);
  ~ServerProcess();

  const ProcessSettings& settings() const { return settings_; }
  Counters& counters() { return counters_; }
  // Load it before Monitor.
  Security& security() { return security_; }
  ResourceMonitor& resources() { return resources_; }
  PluginMetrics& plugin_metrics() { return plugin_metrics_; }
  // It decides /healthz: nothing that the process waits for is mended by a restart.
  Watchdog& watchdog() { return watchdog_; }

  // Serves /healthz, /readyz and /metrics after `others`, and logs where.
  absl::Status Monitor(const Address& address, Routes others = nullptr,
                       const HttpLimits& limits = {});
  // After Monitor.
  std::string http_url() const;

  // Why the server is not ready, if it is not. At first it is starting.
  absl::Status Readiness() const;
  // Once this returns, the previous probe is not running and is not called again.
  void SetProbe(std::function<absl::Status()> probe);
  // The same for a probe that must run on `loop`. One that it has been given may yet run there.
  void SetProbeOn(Executor& loop, std::function<absl::Status()> probe);
  void SetReadiness(const absl::Status& readiness);

  // Ends every wait, now and later. The first cause counts.
  void Fail(const absl::Status& cause);
  absl::Status failure() const;

  // A failure raises it too.
  const StopSignal& stop() const { return stop_; }
  // False if a stop signal or a failure comes first.
  bool Await(const Event& event) const { return !stop_.WaitUnless(event); }
  // Until a stop signal or a failure. A later wait is ended only by a further signal.
  void AwaitStop();

 private:
  ProcessSettings settings_;  // First, since making it prepares the process.
  StopSignal stop_;
  Counters counters_;
  Security security_{counters_};
  ResourceMonitor resources_{counters_};
  PluginMetrics plugin_metrics_;
  mutable std::mutex probe_mutex_;
  std::function<absl::Status()> probe_;
  ThreadLoop watchdog_loop_{"watchdog"};
  Watchdog watchdog_{watchdog_loop_};
  mutable std::mutex failure_mutex_;
  absl::Status failure_;
  // A probe may wait for a busy loop, which must not hold up the clients on the same port.
  std::optional<ThreadLoop> monitor_loop_;
  std::unique_ptr<HttpServer> monitor_;
};

}  // namespace livegrid::cli
