#include "cli/commands/client_flags.h"

#include "cli/commands/credential_flags.h"
#include "cli/process/exit.h"

namespace livegrid::cli {
namespace {

// gRPC gives one code for all of these.
std::string_view HintFor(std::string_view cause) {
  const auto says = [&](std::string_view words) {
    return cause.find(words) != std::string_view::npos;
  };
  if (says("limit of") || says("lvc-node")) return "";
  if (says("http1.x")) {
    return "\nThat is an HTTP port; give --server the server's --listen address.";
  }
  if (says("wrong version number")) {
    return "\nThe server does not speak TLS; leave out --tls and the flags that imply it.";
  }
  if (says("Socket closed") || says("handshake") || says("certificate") || says("reset by peer") ||
      says("Broken pipe")) {
    return "\nIf the server uses TLS, check --tls, --tls-ca and --tls-client-cert.";
  }
  return "\nStart a server with `livegrid serve`, or name one with --server.";
}

}  // namespace

void ClientFlags::Declare(FlagSet& flags, std::string format_help) {
  flags.List("server", options.servers, "ADDR", "servers to try, each HOST:PORT");
  DeclareCredentials(flags, options.credentials);
  flags.Enum("format", format,
             {{"table", Format::kTable}, {"csv", Format::kCsv}, {"jsonl", Format::kJsonl}},
             std::move(format_help));
}

int FailToConnect(std::string_view command, const absl::Status& error) {
  if (absl::IsInvalidArgument(error)) {
    return FailUsage(command, Message(WithContext("--server", error)));
  }
  if (!absl::IsUnavailable(error)) return Finish(error);
  PrintError(fmt::format("{}{}", Message(error), HintFor(Message(error))));
  return kExitFailed;
}

}  // namespace livegrid::cli
