#include <optional>

#include "common/wire/system/address.h"
#include "common/wire/zmq/network.h"
#include "common/wire/zmq/zmq_bus.h"

namespace livegrid {
namespace {

constexpr std::string_view kTcpScheme = "tcp://";
constexpr std::string_view kEncryptedScheme = "tcp+curve://";
constexpr std::string_view kMulticastScheme = "epgm://";

absl::StatusOr<BusUrl> ParseMulticast(std::string_view text) {
  const size_t semicolon = text.find(';');
  if (semicolon == std::string_view::npos) return InvalidArgument("it has no semicolon");
  const std::string host(text.substr(0, semicolon));
  const std::optional<bus::Ipv4> interface = bus::ParseIpv4(host);
  if (!interface || *interface == bus::Ipv4{} || bus::IsMulticast(*interface)) {
    return InvalidArgument("\"{}\" is not the IPv4 address of an interface", Excerpt(host));
  }
  LG_ASSIGN_OR_RETURN(const Address group, Address::Parse(text.substr(semicolon + 1)));
  if (!bus::IsMulticast(bus::ParseIpv4(group.host).value_or(bus::Ipv4{}))) {
    return InvalidArgument("the group must be from 224.0.0.0 to 239.255.255.255");
  }
  if (group.port == 0) return InvalidArgument("a group's port cannot be 0");
  return BusUrl{BusUrl::Transport::kMulticast, host, group.host, group.port};
}

absl::StatusOr<BusUrl> ParseAny(std::string_view text) {
  if (text.starts_with(kMulticastScheme)) {
    return ParseMulticast(text.substr(kMulticastScheme.size()));
  }
  const bool encrypted = text.starts_with(kEncryptedScheme);
  const std::string_view scheme = encrypted ? kEncryptedScheme : kTcpScheme;
  if (!text.starts_with(scheme)) return InvalidArgument("its scheme is neither tcp nor epgm");
  LG_ASSIGN_OR_RETURN(const Address address, Address::Parse(text.substr(scheme.size())));
  return BusUrl{.host = address.host, .port = address.port, .encrypted = encrypted};
}

}  // namespace

absl::StatusOr<BusUrl> BusUrl::Parse(std::string_view text) {
  absl::StatusOr<BusUrl> url = ParseAny(text);
  if (url.ok()) return url;
  return InvalidArgument("\"{}\" is not tcp://HOST:PORT or epgm://INTERFACE_IP;GROUP_IP:PORT: {}",
                         Excerpt(text), Message(url.status()));
}

std::string BusUrl::ToString() const {
  if (transport == Transport::kTcp) {
    return fmt::format("{}{}", encrypted ? kEncryptedScheme : kTcpScheme,
                       Address{host, port}.ToString());
  }
  return fmt::format("{}{};{}:{}", kMulticastScheme, host, group, port);
}

}  // namespace livegrid
