#include "cli/cluster/etcd_flags.h"

#include "cli/security/security_flags.h"

namespace livegrid::cli {

void EtcdFlags::Declare(FlagSet& flags, bool required) {
  flags.List("etcd", endpoints, "ADDR", "the members of the etcd cluster, each HOST:PORT")
      .required = required;
  flags.String("etcd-prefix", prefix, "KEY", "where in etcd the grid is kept");
  flags.String("etcd-ca", tls.ca, "FILE", "speak TLS to etcd, whose certificate this has signed");
  flags.String("etcd-cert", tls.cert, "FILE", "the certificate to show etcd");
  flags.String("etcd-key", tls.key, "FILE", "its private key");
}

absl::StatusOr<EtcdOptions> EtcdFlags::Options() const {
  if (prefix.empty()) return InvalidArgument("--etcd-prefix is empty");
  LG_RETURN_IF_ERROR(CheckPair("etcd", tls));
  EtcdOptions options{.prefix = prefix};
  for (const std::string& text : endpoints) {
    const absl::StatusOr<Address> address = Address::Parse(text);
    if (!address.ok()) return WithContext("--etcd", address.status());
    options.endpoints.push_back(*address);
  }
  return options;
}

}  // namespace livegrid::cli
