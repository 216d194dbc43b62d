#pragma once

#include <netdb.h>

#include <memory>

#include "common/base/status.h"
#include "common/wire/system/address.h"

namespace livegrid {

using AddressList = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

// What `address` resolves to, or why a server could not listen there. gRPC does not say why, and it
// is content with some of a name's addresses while another server has the rest.
absl::StatusOr<AddressList> CheckCanListen(const Address& address);

}  // namespace livegrid
