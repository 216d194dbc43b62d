#include "cli/serve/server_process.h"

#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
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

}  // namespace

ServerProcess::ServerProcess(const ProcessSettings& settings) : settings_(settings) {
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
  resources_ = std::make_unique<ResourceMonitor>(counters_);
  SetReadiness(Unavailable("starting"));
}

// Its waiting requests must go before their server does.
ServerProcess::~ServerProcess() {
  if (monitor_loop_) monitor_loop_->Stop();
}

void ServerProcess::OpenWebDoor(gateway::WebDoor::Settings settings) {
  http_limits_.header_bytes += limits::kHttpBodyBytes;  // A URL may carry a query.
  http_limits_.connections += settings.connections;
  settings.on_refused_page = [](const absl::Status& cause) {
    LogWarning("refused a web page: {}", Message(cause));
  };
  web_door_ = std::make_unique<gateway::WebDoor>(std::move(settings), counters_);
}

absl::Status ServerProcess::Monitor(const Address& address) {
  const Probes probes{.alive = [this] { return Liveness(); },
                      .ready = [this] { return Readiness(); }};
  const auto more = [this] { return InstructionSetMetric() + plugin_metrics_.Text(); };
  monitor_loop_ = std::make_unique<ThreadLoop>("monitor");
  const auto handler = [this, routes = MonitoringRoutes(counters_, probes, AllocationCount, more)](
                           std::unique_ptr<HttpExchange> exchange) {
    if (web_door_) exchange = web_door_->Take(std::move(exchange));
    if (!exchange) return;
    monitor_loop_->Post([routes, exchange = std::move(exchange)] {
      exchange->Respond(routes(exchange->request()));
    });
  };
  LG_ASSIGN_OR_RETURN(monitor_,
                      HttpServer::Start(address, handler, http_limits_, security_.clients()));
  const std::string url = fmt::format("{}://{}", security_.clients() ? "https" : "http",
                                      monitor_->address().ToString());
  LogInfo("monitoring on {}", url);
  if (web_door_) LogInfo("the console is at {}/", url);
  return absl::OkStatus();
}

absl::Status ServerProcess::Readiness() const {
  const std::lock_guard lock(probe_mutex_);
  return probe_();
}

absl::Status ServerProcess::Liveness() {
  const std::lock_guard lock(probe_mutex_);
  const Time now = clock_.Now();
  Duration longest{};
  for (Pulse& pulse : pulses_) longest = std::max(longest, pulse.Silence(now));
  if (longest <= limits::kNodeHang) return absl::OkStatus();
  return DeadlineExceeded("a loop has been busy for over the limit of {} s",
                          limits::kNodeHang.count());
}

void ServerProcess::SetProbe(std::function<absl::Status()> probe) {
  const std::lock_guard lock(probe_mutex_);
  probe_ = std::move(probe);
  pulses_.clear();
}

void ServerProcess::SetProbeOn(const std::vector<Executor*>& loops,
                               std::function<absl::Status()> probe) {
  SetProbe([&loop = *loops.front(), probe = std::move(probe)] {
    constexpr auto kPatience = std::chrono::milliseconds(800);
    std::packaged_task<absl::Status()> question(probe);
    std::future<absl::Status> answer = question.get_future();
    loop.Post(std::move(question));
    if (answer.wait_for(kPatience) == std::future_status::ready) return answer.get();
    return Unavailable("too busy to answer");
  });
  const std::lock_guard lock(probe_mutex_);
  for (Executor* loop : loops) pulses_.emplace_back(*loop);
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
