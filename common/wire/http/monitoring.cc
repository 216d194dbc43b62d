#include "common/wire/http/monitoring.h"

#include <cstdint>
#include <ctime>
#include <string>
#include <string_view>
#include <utility>

#include "common/wire/system/resident_memory.h"

namespace livegrid {
namespace {

template <typename Number>
std::string Metric(std::string_view name, std::string_view help, Number value) {
  return fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n{0} {3}\n", name, help,
                     name.ends_with("_total") ? "counter" : "gauge", value);
}

std::string HistogramMetric(const LatencyInfo& info, const Histogram& histogram) {
  std::string text =
      fmt::format("# HELP livegrid_{0} {1}\n# TYPE livegrid_{0} histogram\n", info.name, info.help);
  uint64_t count = 0;
  for (size_t bucket = 0; bucket < histogram.buckets.size(); ++bucket) {
    count += histogram.buckets[bucket];
    const std::chrono::duration<double> bound = Histogram::Bound(bucket);
    text +=
        fmt::format("livegrid_{}_bucket{{le=\"{}\"}} {}\n", info.name,
                    bucket < Histogram::kBounds ? fmt::to_string(bound.count()) : "+Inf", count);
  }
  return text + fmt::format("livegrid_{0}_sum {1}\nlivegrid_{0}_count {2}\n", info.name,
                            static_cast<double>(histogram.nanos) / 1e9, count);
}

HttpResponse Metrics(const Counters& counters, uint64_t allocations, std::string_view more) {
  std::string text;
  for (const CounterInfo& info : kCounterList) {
    text += Metric(fmt::format("livegrid_{}", info.name), info.help, counters.Get(info.counter));
  }
  for (const LatencyInfo& info : kLatencyList) {
    text += HistogramMetric(info, counters.Get(info.latency));
  }
  text += Metric("process_cpu_seconds_total", "User and system CPU time.",
                 static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  text += Metric("process_resident_memory_bytes", "Resident memory.", ResidentBytes());
  if (allocations > 0) text += Metric("process_allocations_total", "Calls to malloc.", allocations);
  text += more;
  return {.body = std::move(text), .content_type = "text/plain; version=0.0.4; charset=utf-8"};
}

}  // namespace

HttpRoutes MonitoringRoutes(const Counters& counters, Probes probes, uint64_t (*allocations)(),
                            std::function<std::string()> more_metrics) {
  return [&counters, allocations, probes = std::move(probes),
          more_metrics = std::move(more_metrics)](const HttpRequest& request) -> HttpResponse {
    if (request.path != "/healthz" && request.path != "/readyz" && request.path != "/metrics") {
      return {.status = 404, .body = "not found; try /healthz, /readyz or /metrics\n"};
    }
    if (request.method != "GET" && request.method != "HEAD") {
      return {.status = 405, .body = "use GET or HEAD\n", .headers = {{"Allow", "GET, HEAD"}}};
    }
    if (request.path == "/metrics") {
      return Metrics(counters, allocations != nullptr ? allocations() : 0,
                     more_metrics ? more_metrics() : "");
    }
    const bool readiness = request.path == "/readyz";
    const absl::Status status = readiness ? probes.ready() : probes.alive();
    if (status.ok()) return {.body = "ok\n"};
    return {.status = 503,
            .body = fmt::format("not {}: {}\n", readiness ? "ready" : "healthy", Message(status))};
  };
}

}  // namespace livegrid
