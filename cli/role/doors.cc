#include "cli/role/doors.h"

#include <algorithm>
#include <utility>

#include "cli/process/log.h"
#include "common/wire/system/entropy.h"

namespace livegrid::cli {
namespace {

// Clients keep some room while memory is short: the way out is to query and to delete.
gateway::Quota QuotaOfAll(const GatewaySettings& settings, uint64_t memory, bool is_short) {
  gateway::Quota quota{.calls = limits::kCalls, .subscriptions = settings.subscriptions};
  if (memory != 0) quota.bytes = memory / (is_short ? 8 : 2);
  if (settings.cpu > 0) quota.cpu = settings.cpu;
  return quota;
}

void LogRefusedPage(const absl::Status& cause) {
  LogWarning("refused a web page: {}", Message(cause));
}

}  // namespace

Doors::Doors(const GatewaySettings& settings, const Ports& ports, ServerProcess& process)
    : ports_(ports),
      process_(process),
      limits_(settings.limits),
      commons_(std::make_shared<gateway::Commons>(process.security().policy(), Entropy())),
      server_(ports.listen.ToString(), settings.LoopCount(),
              {.tls = process.security().clients(),
               .connections = settings.ForEachPort(),
               .counters = &process.counters()}),
      web_(std::make_shared<gateway::WebDoor>(
          gateway::WebDoor::Settings{.origins = ports.origins,
                                     .host = ports.http ? ports.http->host : "",
                                     .needs_token = process.security().policy() != nullptr,
                                     .connections = settings.ForEachPort(),
                                     .on_refused_page = LogRefusedPage},
          process.counters())) {
  http_limits_.header_bytes += limits::kUrlBytes;
  const ConnectionLimit clients = settings.ForEachPort();
  http_limits_.connections = {.own = clients.own + limits::kHttpConnections,
                              .shared = clients.shared + limits::kHttpConnections};

  const uint64_t memory = process.settings().max_memory;
  if (memory != 0) limits_.all_queues_bytes = std::min(limits_.all_queues_bytes, memory / 4);
  const auto set_quota = [all = commons_->accounts.whole(), settings, memory](bool is_short) {
    all->SetQuota(QuotaOfAll(settings, memory, is_short));
  };
  set_quota(false);
  process.resources().WatchMemory(memory, set_quota);
}

absl::StatusOr<Address> Doors::Listen() {
  LG_ASSIGN_OR_RETURN(const uint16_t port, server_.Listen([this] { return process_.Readiness(); }));
  if (ports_.http) LG_RETURN_IF_ERROR(ListenForHttp(*ports_.http));
  return Address{ports_.listen.host, port};
}

absl::Status Doors::ListenForHttp(Address address) {
  const auto take = [web = web_](std::unique_ptr<HttpExchange> exchange) {
    return web->Take(std::move(exchange));
  };
  absl::Status status = process_.Monitor(address, take, http_limits_);
  if (status.ok() || !ports_.http_may_move) return status;
  address.port = 0;
  return process_.Monitor(address, take, http_limits_);
}

void Doors::Open(std::span<GatewayHost* const> gateways,
                 const std::function<absl::Status(size_t)>& readiness) {
  for (size_t i = 0; i < gateways.size(); ++i) web_->AddLoop(loop(i), *gateways[i]);
  server_.Serve(gateways, [readiness](size_t i) { return readiness(i).ok(); });
  process_.SetProbeOn(loop(0), [readiness] { return readiness(0); });
  process_.watchdog().Watch(server_.executors());
  if (ports_.http) LogInfo("the console is at {}/", process_.http_url());
}

void Doors::Stop() {
  process_.SetReadiness(Unavailable("stopping"));
  process_.watchdog().Release();
  web_->Close();
  server_.Stop();
}

}  // namespace livegrid::cli
