#include "common/wire/grpc_channel.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/support/channel_arguments.h>

#include <chrono>
#include <map>
#include <string_view>

#include "common/base/status.h"
#include "common/wire/grpc_tls.h"

namespace livegrid {

std::shared_ptr<grpc::Channel> OpenChannel(const Address& address, Duration connect_timeout,
                                           std::vector<ChannelSetting> overrides,
                                           const TlsMaterial* tls) {
  // Despite its name, this is the time allowed for connecting.
  overrides.push_back(
      {GRPC_ARG_MIN_RECONNECT_BACKOFF_MS,
       static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(connect_timeout).count())});
  std::map<std::string, int> settings;
  for (const auto& [name, value] : ClientSettings()) settings[name] = value;
  for (const auto& [name, value] : overrides) settings[name] = value;

  grpc::ChannelArguments arguments;
  for (const auto& [name, value] : settings) arguments.SetInt(name, value);
  if (tls != nullptr && !tls->server_name.empty()) {
    arguments.SetSslTargetNameOverride(tls->server_name);
  }
  return grpc::CreateCustomChannel("dns:///" + address.ToString(), ChannelCredentialsOf(tls),
                                   arguments);
}

bool IsLostConnection(grpc::StatusCode code) {
  return code == grpc::UNAVAILABLE || code == grpc::CANCELLED || code == grpc::UNKNOWN ||
         code == grpc::INTERNAL || code == grpc::DEADLINE_EXCEEDED;
}

// gRPC puts a chain of its own layers before the cause, and sometimes a dump in braces after it.
std::string RootCause(const grpc::Status& status) {
  const std::string whole = status.error_message();
  const std::string_view message = std::string_view(whole).substr(0, whole.find(" {"));
  const size_t last = message.rfind(": ");
  return Excerpt(last == std::string_view::npos ? message : message.substr(last + 2));
}

}  // namespace livegrid
