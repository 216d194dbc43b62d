#include "common/wire/zmq/network.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include "common/wire/system/descriptor.h"

namespace livegrid::bus {
namespace {

// Any port would do for a socket that sends nothing.
constexpr uint16_t kDiscardPort = 9;

absl::Status SystemError(std::string_view action) {
  return Unavailable("cannot {}: {}", action, std::generic_category().message(errno));
}

in_addr ToSystem(Ipv4 ip) { return {htonl(Raw(ip))}; }

sockaddr_in SocketAddress(Ipv4 ip, uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = ToSystem(ip), .sin_zero = {}};
}

absl::StatusOr<std::string> HostOf(const sockaddr* address, socklen_t size) {
  std::array<char, NI_MAXHOST> text{};
  const int error =
      getnameinfo(address, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  if (error != 0) return Internal("cannot print an address: {}", gai_strerror(error));
  return std::string(text.data());
}

absl::Status CheckInterface(const std::string& host, Ipv4 ip) {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return SystemError("list the network interfaces");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> list(first, freeifaddrs);
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != AF_INET ||
        reinterpret_cast<const sockaddr_in*>(entry->ifa_addr)->sin_addr.s_addr != htonl(Raw(ip))) {
      continue;
    }
    if ((entry->ifa_flags & IFF_UP) == 0) {
      return Unavailable("the interface {} of {} is down", entry->ifa_name, host);
    }
    if ((entry->ifa_flags & IFF_MULTICAST) == 0 || (entry->ifa_flags & IFF_LOOPBACK) != 0) {
      return FailedPrecondition("the interface {} of {} carries no multicast", entry->ifa_name,
                                host);
    }
    return absl::OkStatus();
  }
  return FailedPrecondition("no interface of this machine has the address {}", host);
}

}  // namespace

std::optional<Ipv4> ParseIpv4(const std::string& text) {
  in_addr ip{};
  if (text.find('\0') != std::string::npos || inet_pton(AF_INET, text.c_str(), &ip) != 1) {
    return std::nullopt;
  }
  return Ipv4{ntohl(ip.s_addr)};
}

bool IsIpAddress(const std::string& host) {
  in6_addr ip{};
  return ParseIpv4(host) || inet_pton(AF_INET6, host.c_str(), &ip) == 1;
}

absl::StatusOr<std::string> Resolve(const std::string& host, const std::string& preferred) {
  if (IsIpAddress(host)) return host;
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &hints, &first); error != 0) {
    return Unavailable("cannot find the host \"{}\": {}", host, gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> list(first, freeaddrinfo);
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    LG_ASSIGN_OR_RETURN(std::string ip, HostOf(entry->ai_addr, entry->ai_addrlen));
    if (ip == preferred) return ip;
  }
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    if (entry->ai_family == AF_INET) return HostOf(entry->ai_addr, entry->ai_addrlen);
  }
  return HostOf(list->ai_addr, list->ai_addrlen);
}

absl::StatusOr<std::string> AddressToward(Ipv4 peer) {
  const Descriptor probe(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr_in address = SocketAddress(peer, kDiscardPort);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (probe.get() < 0 || connect(probe.get(), generic, size) != 0 ||
      getsockname(probe.get(), generic, &size) != 0) {
    return SystemError("find the interface that leads to the node");
  }
  return HostOf(generic, size);
}

absl::Status CheckMulticast(const BusUrl& url) {
  const std::optional<Ipv4> interface = ParseIpv4(url.host);
  const std::optional<Ipv4> group = ParseIpv4(url.group);
  if (!interface || !group) return InvalidArgument("multicast needs IPv4 addresses");
  LG_RETURN_IF_ERROR(CheckInterface(url.host, *interface));

  // The steps of OpenPGM that can fail, and that libzmq then answers with an abort.
  const Descriptor probe(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  const sockaddr_in any = SocketAddress(Ipv4{}, url.port);
  if (probe.get() < 0 || setsockopt(probe.get(), SOL_SOCKET, SO_REUSEPORT, &on, sizeof on) != 0 ||
      bind(probe.get(), reinterpret_cast<const sockaddr*>(&any), sizeof any) != 0) {
    return SystemError(fmt::format("use UDP port {}", url.port));
  }
  const ip_mreq membership{ToSystem(*group), ToSystem(*interface)};
  if (setsockopt(probe.get(), IPPROTO_IP, IP_ADD_MEMBERSHIP, &membership, sizeof membership) != 0) {
    return SystemError(fmt::format("join the group {}", url.group));
  }
  return absl::OkStatus();
}

}  // namespace livegrid::bus
