#pragma once

#include <string>
#include <string_view>

#include "cli/flags/flag_set.h"
#include "common/wire/tls/tls_files.h"

namespace livegrid::cli {

// The files with which a server guards its ports and proves who it is. Any may be left out.
struct SecurityFlags {
  // --tls-cert and --tls-key, of which --help says that they are for `ports`.
  void DeclareTls(FlagSet& flags, std::string_view ports);
  // Besides that, for a server that has gRPC clients, and for a role of a cluster.
  void DeclareClientCa(FlagSet& flags);
  void DeclareCluster(FlagSet& flags);
  // An error is wrong usage.
  absl::Status Check() const;

  std::string access;
  TlsFiles clients;
  TlsFiles cluster;
};

// That --PREFIX-cert and --PREFIX-key are both given, or neither.
absl::Status CheckPair(std::string_view prefix, const TlsFiles& files);

}  // namespace livegrid::cli
