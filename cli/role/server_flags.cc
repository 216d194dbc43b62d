#include "cli/role/server_flags.h"

#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "cli/process/log.h"
#include "common/wire/system/cores.h"

namespace livegrid::cli {
namespace {

void DeclareGuards(FlagSet& flags, PortFlags& ports) {
  flags.Bool("insecure", ports.insecure,
             "without --access, allow addresses beyond loopback, open to all");
  flags.String("access", ports.security.access, "FILE",
               "whose tokens count, and what each role may do");
}

absl::StatusOr<Address> ParsePort(const PortFlags& flags, std::string_view flag,
                                  std::string_view text) {
  absl::StatusOr<Address> address = Address::Parse(text);
  if (!address.ok()) return WithContext(flag, address.status());
  if (!address->IsLoopback()) LG_RETURN_IF_ERROR(flags.CheckMayExpose(flag, text));
  return address;
}

}  // namespace

void DeclareMonitoring(FlagSet& flags, std::string& http) {
  flags.String("http", http, "ADDR", "serve /healthz, /readyz and /metrics here");
}

void PortFlags::DeclareForClients(FlagSet& flags) {
  flags.String("listen", listen, "ADDR", "the gRPC address; port 0 picks a free one").required =
      listen.empty();
  flags
      .Value(
          "http", "ADDR",
          "the address of the console, the HTTP API, /healthz, /readyz and /metrics; '' for none",
          [this](std::string_view text) {
            http = text;
            http_may_move = false;
            return absl::OkStatus();
          })
      .default_text = http + (http_may_move ? ", or a free port if that is taken" : "");
  flags.List("allow-origin", origins, "ORIGIN",
             "web sites whose pages may use the HTTP port, like https://app.example.com");
  DeclareGuards(flags, *this);
  security.DeclareTls(flags, "both ports");
  security.DeclareClientCa(flags);
}

void PortFlags::DeclareForNode(FlagSet& flags) {
  flags
      .String("listen", listen, "ADDR",
              "where gateways and other nodes call; port 0 picks a free one")
      .required = true;
  DeclareMonitoring(flags, http);
  DeclareGuards(flags, *this);
  security.DeclareTls(flags, "--http");
}

absl::StatusOr<Ports> PortFlags::Parse() const {
  LG_RETURN_IF_ERROR(security.Check());
  absl::StatusOr<gateway::Origins> allowed = gateway::Origins::Parse(origins);
  if (!allowed.ok()) return WithContext("--allow-origin", allowed.status());
  Ports ports{.http_may_move = http_may_move, .origins = *std::move(allowed)};
  LG_ASSIGN_OR_RETURN(ports.listen, ParsePort(*this, "--listen", listen));
  if (http.empty()) return ports;
  LG_ASSIGN_OR_RETURN(ports.http, ParsePort(*this, "--http", http));
  return ports;
}

absl::Status PortFlags::CheckMayExpose(std::string_view flag, std::string_view text) const {
  if (insecure || !security.access.empty()) return absl::OkStatus();
  return InvalidArgument(
      "{} {} is not a loopback address, and anyone who reaches it can read and write everything; "
      "add --access FILE, or --insecure if that is intended",
      flag, Excerpt(text));
}

void PortFlags::WarnIfPlain(const Address& address) const {
  if (address.IsLoopback() || security.access.empty() || !security.clients.cert.empty()) return;
  LogWarning("without --tls-cert, tokens and rows cross the network unencrypted");
}

void ProcessSettings::Declare(FlagSet& flags) {
  flags.ByteSize(
      "max-memory", max_memory,
      "refuse what would take more memory while the process has this much (default: no limit)");
  DeclareLog(flags);
}

void ProcessSettings::DeclareLog(FlagSet& flags) {
  flags.Enum("log-format", log_format, {{"text", LogFormat::kText}, {"json", LogFormat::kJson}},
             "of the log, on standard error");
}

void StorageSettings::Declare(FlagSet& flags) {
  flags.String("data-dir", data_dir, "DIR", "where the journal and checkpoints are kept").required =
      data_dir.empty();
  flags.Bool("sync", sync, "acknowledge a write only once it would survive a power loss");
  flags.ByteSize("journal-size", retention.bytes,
                 "how much of the journal is kept, for resuming and history");
  flags.Interval("journal-age", retention.age, "how long the journal is kept");
  flags.ByteSize("disk-reserve", disk_reserve,
                 "refuse all writes but removes while less is free (default: 128MiB, or a tenth "
                 "of a small volume)");
  flags.Integer("partitions", partitions, 1, limits::kPartitions,
                "how many partitions a new grid has (default: 16)");
}

void StorageSettings::Announce() const {
  LogInfo("data in {}{}", data_dir,
          sync ? "" : "; not synced, so a power loss can lose acknowledged writes");
}

void GatewaySettings::Declare(FlagSet& flags) {
  flags.Bool("backpressure", backpressure, "admit writes no faster than they are matched");
  flags.Integer("loops", loops, 1, 256, "threads that serve clients (default: the cores less one)");
  flags.ByteSize("max-session-queue", limits.session_queue_bytes,
                 "how much may wait for one slow client");
  flags.ByteSize("max-query-memory", limits.result_bytes,
                 "how much one top-N, sort or aggregate may hold in a gateway");
  flags.Integer("max-connections", connections, 1, 10'000'000,
                "of all clients together, on the gRPC port and again on the HTTP port");
  flags.Integer("max-subscriptions", subscriptions, 1, 1'000'000'000, "of all clients together");
  flags.Rate("max-cpu", cpu, "how many cores all queries together may use (default: no limit)")
      .value_name = "CORES";
}

// Clients must not take the descriptors that the journal and the other roles need.
ConnectionLimit GatewaySettings::ForEachPort() const {
  constexpr uint64_t kMostOtherFiles = 2000;
  rlimit files{};
  Require(getrlimit(RLIMIT_NOFILE, &files) == 0, "the limit on open files cannot be read");
  const uint64_t free = files.rlim_max - std::min<uint64_t>(files.rlim_max / 2, kMostOtherFiles);
  return {.own = connections, .shared = free};
}

// One core is left for the kernel, and for the journal or the bus.
size_t GatewaySettings::LoopCount() const {
  constexpr size_t kMostByDefault = 16;
  return loops != 0 ? loops : std::clamp<size_t>(UsableCores() - 1, 1, kMostByDefault);
}

}  // namespace livegrid::cli
