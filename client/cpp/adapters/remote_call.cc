#include "client/cpp/adapters/remote_call.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/support/channel_arguments.h>

#include <chrono>
#include <string_view>

#include "common/wire/grpc_settings.h"

namespace livegrid::client {
namespace {

// Long enough for TCP to repeat its first packet, which it does after a second.
constexpr Duration kRedialTimeout = std::chrono::seconds(2);

bool IsLostConnection(grpc::StatusCode code) {
  return code == grpc::UNAVAILABLE || code == grpc::CANCELLED || code == grpc::UNKNOWN ||
         code == grpc::INTERNAL || code == grpc::DEADLINE_EXCEEDED;
}

// gRPC puts a chain of its own layers before the cause, and sometimes a dump in braces after it.
std::string_view RootCause(std::string_view message) {
  message = message.substr(0, message.find(" {"));
  const size_t last = message.rfind(": ");
  return last == std::string_view::npos ? message : message.substr(last + 2);
}

}  // namespace

std::shared_ptr<Link> ServerLinks::Dial(size_t server, Duration timeout) const {
  grpc::ChannelArguments arguments;
  for (const auto& [name, value] : ClientSettings()) arguments.SetInt(name, value);
  // Despite its name, this is the time allowed for connecting.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS,
                   static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(timeout).count()));
  if (servers_[server].IsLoopback()) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  auto link = std::make_shared<Link>();
  link->server = server;
  link->channel = grpc::CreateCustomChannel("dns:///" + servers_[server].ToString(),
                                            grpc::InsecureChannelCredentials(), arguments);
  link->grid = v1::Grid::NewStub(link->channel);
  return link;
}

std::shared_ptr<Link> ServerLinks::Current() {
  if (current_ == nullptr) current_ = Dial(next_server_, kRedialTimeout);
  return current_;
}

void ServerLinks::Drop(const Link& link) {
  if (current_.get() != &link) return;
  next_server_ = (link.server + 1) % servers_.size();
  current_.reset();
}

RemoteCall::RemoteCall(std::shared_ptr<ServerLinks> links, std::shared_ptr<Link> link)
    : links_(std::move(links)), link_(std::move(link)) {
  links_->calls().insert(this);
}

RemoteCall::~RemoteCall() { links_->calls().erase(this); }

void RemoteCall::Cancel() {
  if (!std::exchange(cancelled_, true)) context_.TryCancel();
}

absl::Status RemoteCall::Conclude(const grpc::Status& status) {
  if (status.ok()) return absl::OkStatus();
  absl::Status error =
      MakeStatus(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  if (!context_.GetServerTrailingMetadata().contains(kGatewayErrorTrailer)) {
    const std::string server = links_->servers()[link_->server].ToString();
    error = IsLostConnection(status.error_code())
                ? Unavailable("no connection to {}: {}", server, Excerpt(RootCause(Message(error))))
                : WithContext(server, MakeStatus(error.code(), Excerpt(Message(error))));
  }
  if (absl::IsUnavailable(error)) links_->Drop(*link_);
  return error;
}

}  // namespace livegrid::client
