#include "cli/security/security_flags.h"

namespace livegrid::cli {

void SecurityFlags::DeclareTls(FlagSet& flags, std::string_view ports) {
  flags.String("tls-cert", clients.cert, "FILE",
               fmt::format("speak only TLS on {}, with this certificate", ports));
  flags.String("tls-key", clients.key, "FILE", "its private key");
}

void SecurityFlags::DeclareClientCa(FlagSet& flags) {
  flags.String("tls-client-ca", clients.ca, "FILE",
               "admit only the gRPC clients whose certificates this has signed");
}

void SecurityFlags::DeclareCluster(FlagSet& flags) {
  flags.String("cluster-cert", cluster.cert, "FILE",
               "use mutual TLS between gateways and nodes, with this certificate");
  flags.String("cluster-key", cluster.key, "FILE", "its private key");
  flags.String("cluster-ca", cluster.ca, "FILE", "what has signed the other roles' certificates");
}

absl::Status SecurityFlags::Check() const {
  LG_RETURN_IF_ERROR(CheckPair("tls", clients));
  if (!clients.ca.empty() && clients.cert.empty()) {
    return InvalidArgument("--tls-client-ca needs --tls-cert and --tls-key");
  }
  LG_RETURN_IF_ERROR(CheckPair("cluster", cluster));
  if (cluster.ca.empty() == cluster.cert.empty()) return absl::OkStatus();
  return InvalidArgument("give all of --cluster-cert, --cluster-key and --cluster-ca, or none");
}

absl::Status CheckPair(std::string_view prefix, const TlsFiles& files) {
  if (files.cert.empty() == files.key.empty()) return absl::OkStatus();
  return InvalidArgument("give both --{0}-cert and --{0}-key, or neither", prefix);
}

}  // namespace livegrid::cli
