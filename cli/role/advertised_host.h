// The host by which others know a server. Every error is wrong usage.
#pragma once

#include <string>
#include <string_view>

#include "common/base/status.h"

namespace livegrid::cli {

std::string MachineName();

// Whether listening on `host` means listening on every interface.
bool IsWildcard(const std::string& host);

// The value of --advertise, if it is not empty; else `listen_host`, unless that is a wildcard; else
// this machine's name.
absl::StatusOr<std::string> AdvertisedHost(std::string_view advertise,
                                           const std::string& listen_host);

// The same for a server that others must dial: the machine's name has to lead beyond loopback.
absl::StatusOr<std::string> ReachableHost(std::string_view advertise,
                                          const std::string& listen_host);

}  // namespace livegrid::cli
