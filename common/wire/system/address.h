#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/base/status.h"

namespace livegrid {

// Where a server listens or a client connects.
struct Address {
  std::string host;  // A name or an IP address, without brackets.
  uint16_t port = 0;

  // Reads HOST:PORT, as in 127.0.0.1:7400, localhost:7400 or [::1]:7400. It looks up no name.
  static absl::StatusOr<Address> Parse(std::string_view text);
  std::string ToString() const;

  // Whether only this machine can reach it. `localhost` is the one name that counts.
  bool IsLoopback() const;

  bool operator==(const Address&) const = default;
};

}  // namespace livegrid
