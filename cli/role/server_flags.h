// The flags that several roles share.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/flags/flag_set.h"
#include "cli/process/log.h"
#include "cli/security/security_flags.h"
#include "common/wire/system/address.h"
#include "common/wire/system/connection_limit.h"
#include "gateway/door/origins.h"
#include "gateway/gateway.h"
#include "lvc-node/partition/journal.h"

namespace livegrid::cli {

inline constexpr const char* kUsualListenAddress = "127.0.0.1:7400";
inline constexpr const char* kUsualHttpAddress = "127.0.0.1:7480";

struct Ports {
  Address listen;
  std::optional<Address> http;
  bool http_may_move = false;  // To a free port, if it is taken.
  gateway::Origins origins;
};

// Every error is wrong usage, and names its flag.
struct PortFlags {
  // For `serve` and `gateway`. --listen is required unless it has a value already.
  void DeclareForClients(FlagSet& flags);
  void DeclareForNode(FlagSet& flags);
  absl::StatusOr<Ports> Parse() const;
  // For a flag whose value `text` other machines can reach.
  absl::Status CheckMayExpose(std::string_view flag, std::string_view text) const;
  // Logs it if tokens would cross a network unencrypted.
  void WarnIfPlain(const Address& address) const;

  std::string listen;
  std::string http;            // Empty for none.
  bool http_may_move = false;  // Unless --http is given.
  std::vector<std::string> origins;
  bool insecure = false;
  SecurityFlags security;
};

// --http, where it serves only monitoring.
void DeclareMonitoring(FlagSet& flags, std::string& http);

// What every server takes.
struct ProcessSettings {
  void Declare(FlagSet& flags);
  void DeclareLog(FlagSet& flags);

  LogFormat log_format = LogFormat::kText;
  uint64_t max_memory = 0;  // 0 for no limit.
};

struct StorageSettings {
  // --data-dir is required unless it has a value already.
  void Declare(FlagSet& flags);
  // Logs where the data is, and how safe.
  void Announce() const;

  std::string data_dir;
  uint16_t partitions = 0;  // Only a new grid can choose; 0 takes the stored count, or else 16.
  bool sync = true;
  node::Retention retention;
  std::optional<uint64_t> disk_reserve;
};

struct GatewaySettings {
  void Declare(FlagSet& flags);
  size_t LoopCount() const;
  // For each of the two ports.
  ConnectionLimit ForEachPort() const;

  size_t loops = 0;  // 0 follows the cores.
  bool backpressure = false;
  gateway::GatewayLimits limits;
  uint64_t connections = limits::kConnections;
  uint64_t subscriptions = limits::kSubscriptions;
  double cpu = 0;  // In cores; 0 for no limit.
};

}  // namespace livegrid::cli
