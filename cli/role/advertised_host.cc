#include "cli/role/advertised_host.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "common/wire/system/address.h"

namespace livegrid::cli {
namespace {

using HostText = std::array<char, NI_MAXHOST>;

bool LeadsBeyondLoopback(const std::string& name) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (getaddrinfo(name.c_str(), nullptr, &hints, &first) != 0) return false;
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(first, freeaddrinfo);
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    HostText ip{};
    const int error = getnameinfo(each->ai_addr, each->ai_addrlen, ip.data(), ip.size(), nullptr, 0,
                                  NI_NUMERICHOST);
    if (error == 0 && !Address{.host = ip.data()}.IsLoopback()) return true;
  }
  return false;
}

absl::StatusOr<std::string> ParseHost(std::string_view text) {
  // Only an IPv6 address has a colon, and it may come with or without its brackets.
  const bool bare = text.find(':') != std::string_view::npos && !text.starts_with('[');
  const absl::StatusOr<Address> address =
      Address::Parse(bare ? fmt::format("[{}]:0", text) : fmt::format("{}:0", text));
  if (address.ok() && !IsWildcard(address->host)) return address->host;
  return InvalidArgument(
      "--advertise: \"{}\" is not a host that others can use; give a name or an IP address, "
      "without a port",
      Excerpt(text));
}

}  // namespace

std::string MachineName() {
  HostText name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

bool IsWildcard(const std::string& host) {
  in6_addr ip{};
  return host == "0.0.0.0" || host == "*" ||
         (inet_pton(AF_INET6, host.c_str(), &ip) == 1 && IN6_IS_ADDR_UNSPECIFIED(&ip));
}

absl::StatusOr<std::string> AdvertisedHost(std::string_view advertise,
                                           const std::string& listen_host) {
  if (!advertise.empty()) return ParseHost(advertise);
  return IsWildcard(listen_host) ? MachineName() : listen_host;
}

absl::StatusOr<std::string> ReachableHost(std::string_view advertise,
                                          const std::string& listen_host) {
  LG_ASSIGN_OR_RETURN(std::string host, AdvertisedHost(advertise, listen_host));
  if (!advertise.empty() || !IsWildcard(listen_host) || LeadsBeyondLoopback(host)) return host;
  return InvalidArgument(
      "--listen {} does not tell others where this node is, and nor does the machine's name, "
      "\"{}\"; add --advertise HOST",
      listen_host, Excerpt(host));
}

}  // namespace livegrid::cli
