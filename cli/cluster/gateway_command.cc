#include <arpa/inet.h>

#include "cli/cluster/commands.h"
#include "cli/cluster/etcd_flags.h"
#include "cli/cluster/gateway_role.h"
#include "cli/process/exit.h"
#include "cli/role/advertised_host.h"
#include "cli/role/plugin_flag.h"

namespace livegrid::cli {
namespace {

absl::Status CheckInterface(const std::string& text) {
  in_addr ip{};
  if (text.empty() || inet_pton(AF_INET, text.c_str(), &ip) == 1) return absl::OkStatus();
  return InvalidArgument(
      "--multicast-interface: \"{}\" is not an IPv4 address; give the interface's address, not "
      "its name",
      Excerpt(text));
}

class GatewayCommand final : public Command {
 public:
  Help help() const override {
    return {"gateway", "Serve the clients of a cluster",
            "  livegrid gateway --etcd 127.0.0.1:2379 --listen 127.0.0.1:7400\n"
            "  livegrid gateway --etcd 10.0.0.1:2379,10.0.0.2:2379 --listen 0.0.0.0:7400 \\\n"
            "      --access access.yaml --tls-cert grid.crt --tls-key grid.key"};
  }

  void Declare(FlagSet& flags) override {
    etcd_.Declare(flags);
    ports_.DeclareForClients(flags);
    ports_.security.DeclareCluster(flags);
    flags.String("advertise", advertise_, "HOST",
                 "the host by which `status` lists it (default: that of --listen)");
    flags.String("multicast-interface", settings_.multicast_interface, "IP",
                 "where to join multicast groups (default: the address that leads to the node)");
    settings_.gateway.Declare(flags);
    process_settings_.Declare(flags);
    DeclareFunctionPlugins(flags, plugins_);
  }

  int Run() override {
    if (const absl::Status usage = Complete(); !usage.ok()) {
      return FailUsage(help().name, Message(usage));
    }
    return Finish(Serve());
  }

 private:
  // Fills in the settings that follow from the flags.
  absl::Status Complete() {
    LG_ASSIGN_OR_RETURN(settings_.etcd, etcd_.Options());
    LG_ASSIGN_OR_RETURN(settings_.ports, ports_.Parse());
    LG_ASSIGN_OR_RETURN(settings_.advertised_host,
                        AdvertisedHost(advertise_, settings_.ports.listen.host));
    return CheckInterface(settings_.multicast_interface);
  }

  absl::Status Serve() {
    ServerProcess process(process_settings_);
    LG_RETURN_IF_ERROR(process.security().Load(ports_.security, etcd_.tls));
    settings_.etcd.tls = process.security().etcd();
    ports_.WarnIfPlain(settings_.ports.listen);
    LG_ASSIGN_OR_RETURN(const Plugins plugins, Plugins::Load(plugins_));
    plugins.Announce();
    settings_.functions = plugins.functions;
    return GatewayRole(settings_, process).Run();
  }

  EtcdFlags etcd_;
  // A second gateway on one machine need not fail on a port that nobody asked for.
  PortFlags ports_{.http = kUsualHttpAddress, .http_may_move = true};
  ProcessSettings process_settings_;
  std::string advertise_;
  std::vector<std::string> plugins_;
  GatewayRoleSettings settings_;
};

}  // namespace

std::unique_ptr<Command> MakeGatewayCommand() { return std::make_unique<GatewayCommand>(); }

}  // namespace livegrid::cli
