#include "cli/role/server_process.h"

#include <malloc.h>
#include <sys/resource.h>

#include <chrono>
#include <future>
#include <utility>

#include "cli/process/allocations.h"
#include "cli/process/log.h"
#include "common/query/instruction_set.h"
#include "common/wire/http/monitoring.h"

namespace livegrid::cli {
namespace {

std::string InstructionSetMetric() {
  return fmt::format(
      "# HELP livegrid_instruction_set The vector instructions that evaluate queries.\n"
      "# TYPE livegrid_instruction_set gauge\n"
      "livegrid_instruction_set{{name=\"{}\"}} 1\n",
      kernels::InstructionSet());
}

// Before any thread starts.
ProcessSettings PrepareProcess(const ProcessSettings& settings) {
  SetLogFormat(settings.log_format);
  // Each tick allocates and frees buffers of up to a few MiB. By default the allocator would hand
  // them back to the kernel and fault them in again every time.
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread has started.
  mallopt(M_MMAP_THRESHOLD, 4 * limits::kMiB);
  mallopt(M_TRIM_THRESHOLD, 16 * limits::kMiB);
  // NOLINTEND(concurrency-mt-unsafe)

  // Every connection is a file, and the usual soft limit is 1,024.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  return settings;
}

}  // namespace

ServerProcess::ServerProcess(const ProcessSettings& settings)
    : settings_(PrepareProcess(settings)) {
  SetReadiness(Unavailable("starting"));
}

ServerProcess::~ServerProcess() {
  // Its waiting requests must go before their server does.
  if (monitor_loop_) monitor_loop_->Stop();
  watchdog_loop_.Stop();
}

absl::Status ServerProcess::Monitor(const Address& address, Routes others,
                                    const HttpLimits& limits) {
  const Probes probes{.alive = [this] { return watchdog_.health(); },
                      .ready = [this] { return Readiness(); }};
  const auto more = [this] { return InstructionSetMetric() + plugin_metrics_.Text(); };
  monitor_loop_.emplace("monitor");
  const auto handler = [this, others = std::move(others),
                        routes = MonitoringRoutes(counters_, probes, AllocationCount, more)](
                           std::unique_ptr<HttpExchange> exchange) {
    if (others) exchange = others(std::move(exchange));
    if (!exchange) return;
    monitor_loop_->Post([routes, exchange = std::move(exchange)] {
      exchange->Respond(routes(exchange->request()));
    });
  };
  LG_ASSIGN_OR_RETURN(monitor_,
                      HttpServer::Start(address, handler, limits, security_.clients(), &counters_));
  LogInfo("monitoring on {}", http_url());
  return absl::OkStatus();
}

std::string ServerProcess::http_url() const {
  return fmt::format("{}://{}", security_.clients() ? "https" : "http",
                     monitor_->address().ToString());
}

absl::Status ServerProcess::Readiness() const {
  const std::lock_guard lock(probe_mutex_);
  return probe_();
}

void ServerProcess::SetProbe(std::function<absl::Status()> probe) {
  const std::lock_guard lock(probe_mutex_);
  probe_ = std::move(probe);
}

void ServerProcess::SetProbeOn(Executor& loop, std::function<absl::Status()> probe) {
  SetProbe([&loop, probe = std::move(probe)] {
    constexpr auto kPatience = std::chrono::milliseconds(800);
    std::packaged_task<absl::Status()> question(probe);
    std::future<absl::Status> answer = question.get_future();
    loop.Post(std::move(question));
    if (answer.wait_for(kPatience) == std::future_status::ready) return answer.get();
    return Unavailable("too busy to answer");
  });
}

void ServerProcess::SetReadiness(const absl::Status& readiness) {
  SetProbe([readiness] { return readiness; });
}

void ServerProcess::Fail(const absl::Status& cause) {
  const std::lock_guard lock(failure_mutex_);
  failure_.Update(cause);
  stop_.Raise();
}

absl::Status ServerProcess::failure() const {
  const std::lock_guard lock(failure_mutex_);
  return failure_;
}

void ServerProcess::AwaitStop() {
  stop_.Wait();
  stop_.TakeSignal();
  SetReadiness(Unavailable("stopping"));
  LogInfo("stopping");
}

}  // namespace livegrid::cli
