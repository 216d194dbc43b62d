#include "common/wire/system/address.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>
#include <charconv>
#include <optional>

namespace livegrid {
namespace {

constexpr size_t kHostNameBytes = 253;
constexpr uint8_t kLoopbackNetwork = 127;

template <typename Ip>
std::optional<Ip> ParseIp(int family, const std::string& host) {
  Ip ip{};
  if (host.find('\0') != std::string::npos || inet_pton(family, host.c_str(), &ip) != 1) {
    return std::nullopt;
  }
  return ip;
}

bool IsHostName(std::string_view host) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_';
  };
  // Digits and dots alone are a mistyped IPv4 address, which a resolver might read as another one.
  return host.size() <= kHostNameBytes && std::ranges::all_of(host, allowed) &&
         host.find_first_not_of("0123456789.") != std::string_view::npos;
}

}  // namespace

absl::StatusOr<Address> Address::Parse(std::string_view text) {
  const auto invalid = [&](std::string_view cause) {
    return InvalidArgument("\"{}\" is not an address: {}", Excerpt(text), cause);
  };
  if (text.find("://") != std::string_view::npos) {
    return invalid("write HOST:PORT without a scheme");
  }
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.ends_with(']')) {
    return invalid("it has no port; write HOST:PORT, as in 127.0.0.1:7400");
  }
  const std::string_view host = text.substr(0, colon);
  const std::string_view port = text.substr(colon + 1);

  Address address{.host = std::string(host)};
  if (host.starts_with('[') && host.ends_with(']')) {
    address.host = host.substr(1, host.size() - 2);
    if (!ParseIp<in6_addr>(AF_INET6, address.host)) {
      return invalid("the brackets do not hold an IPv6 address");
    }
  } else if (host.find(':') != std::string_view::npos) {
    return invalid("an IPv6 address goes in brackets, as in [::1]:7400");
  } else if (host.empty()) {
    return invalid("it has no host; write HOST:PORT, as in 127.0.0.1:7400");
  } else if (!ParseIp<in_addr>(AF_INET, address.host) && !IsHostName(host)) {
    return invalid("the host is neither an IP address nor a name");
  }
  const auto [end, error] = std::from_chars(port.begin(), port.end(), address.port);
  if (error != std::errc() || end != port.end()) {
    return invalid("the port must be a number from 0 to 65535");
  }
  return address;
}

std::string Address::ToString() const {
  if (host.find(':') != std::string::npos) return fmt::format("[{}]:{}", host, port);
  return fmt::format("{}:{}", host, port);
}

bool Address::IsLoopback() const {
  if (const auto ip = ParseIp<in_addr>(AF_INET, host)) {
    return ntohl(ip->s_addr) >> 24 == kLoopbackNetwork;
  }
  if (const auto ip = ParseIp<in6_addr>(AF_INET6, host)) {
    return IN6_IS_ADDR_LOOPBACK(&*ip) ||
           (IN6_IS_ADDR_V4MAPPED(&*ip) && ip->s6_addr[12] == kLoopbackNetwork);
  }
  return absl::EqualsIgnoreCase(host, "localhost");
}

}  // namespace livegrid
