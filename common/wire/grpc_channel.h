// The calling end of a gRPC connection, and what its failures mean.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/support/status.h>

#include <memory>
#include <string>
#include <vector>

#include "common/base/executor.h"
#include "common/wire/grpc_settings.h"
#include "common/wire/system/address.h"
#include "common/wire/tls/tls_files.h"

namespace livegrid {

// A channel that shares nothing with earlier ones: it looks the name up and connects at its first
// call. `overrides` take the place of those in ClientSettings(). `tls` is null for none.
std::shared_ptr<grpc::Channel> OpenChannel(const Address& address, Duration connect_timeout,
                                           std::vector<ChannelSetting> overrides,
                                           const TlsMaterial* tls);

// Whether the transport uses this code for a connection that failed.
bool IsLostConnection(grpc::StatusCode code);

// The status's message without gRPC's own layers, fit to be quoted.
std::string RootCause(const grpc::Status& status);

}  // namespace livegrid
