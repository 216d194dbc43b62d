#include "cli/cluster/commands.h"
#include "cli/cluster/etcd_flags.h"
#include "cli/cluster/node_role.h"
#include "cli/process/exit.h"
#include "cli/process/log.h"
#include "cli/role/advertised_host.h"
#include "cli/role/plugin_flag.h"
#include "common/base/utf8.h"

namespace livegrid::cli {
namespace {

absl::Status CheckLabel(std::string_view flag, std::string_view text) {
  if (!IsUtf8(text)) return InvalidArgument("{}: \"{}\" is not UTF-8", flag, Excerpt(text));
  if (text.size() <= limits::kNameBytes) return absl::OkStatus();
  return InvalidArgument("{} is longer than the limit of {} bytes", flag, limits::kNameBytes);
}

class NodeCommand final : public Command {
 public:
  Help help() const override {
    return {"lvc-node", "Hold partitions of a cluster",
            "  livegrid lvc-node --etcd 127.0.0.1:2379 --name a --data-dir a \\\n"
            "      --listen 127.0.0.1:7401\n"
            "  livegrid lvc-node --etcd 10.0.0.1:2379,10.0.0.2:2379 --name b --data-dir b \\\n"
            "      --listen 10.0.0.5:7401 --bus 'epgm://10.0.0.5;239.192.0.1:7410' --insecure"};
  }

  void Declare(FlagSet& flags) override {
    etcd_.Declare(flags);
    flags.String("name", settings_.name, "NAME", "different for each running node").required = true;
    flags.String("zone", settings_.zone, "ZONE", "a partition's replicas go to different zones");
    ports_.DeclareForNode(flags);
    ports_.security.DeclareCluster(flags);
    flags.String("bus", bus_, "URL",
                 "where changes are published: tcp://HOST:PORT, or for multicast "
                 "epgm://INTERFACE_IP;GROUP_IP:PORT (default: tcp on a free "
                 "port of the --listen host)");
    flags.Bool("plain-multicast", plain_multicast_,
               "with --access, allow a multicast bus, which is neither encrypted nor guarded");
    flags.String("advertise", advertise_, "HOST",
                 "the host that others should use for --listen and --bus (default: theirs, or for "
                 "0.0.0.0 the machine's name)");
    settings_.storage.Declare(flags);
    process_settings_.Declare(flags);
    flags.Integer("replicas", settings_.replicas, 1, limits::kReplicas,
                  "how many copies of each partition a new grid keeps (default: 2)");
    flags.Integer("min-in-sync", settings_.min_in_sync, 1, limits::kReplicas,
                  "how many of them must have a write before it is acknowledged (default: 1)");
    flags.Interval("replace-after", settings_.replace_after,
                   "how long a dead node is waited for before its replicas are made anew");
    flags.ByteSize("move-rate", settings_.move_bytes_per_second,
                   "how much this node sends a second to fill new replicas");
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
    if (settings_.name.empty()) return InvalidArgument("--name is empty");
    LG_RETURN_IF_ERROR(CheckLabel("--name", settings_.name));
    LG_RETURN_IF_ERROR(CheckLabel("--zone", settings_.zone));
    if (settings_.replicas != 0 && settings_.min_in_sync > settings_.replicas) {
      return InvalidArgument("--min-in-sync {} is more than --replicas {}", settings_.min_in_sync,
                             settings_.replicas);
    }
    if (settings_.move_bytes_per_second == 0) return InvalidArgument("--move-rate must be above 0");
    LG_ASSIGN_OR_RETURN(settings_.etcd, etcd_.Options());
    LG_ASSIGN_OR_RETURN(const Ports ports, ports_.Parse());
    settings_.listen = ports.listen;
    http_ = ports.http;
    LG_ASSIGN_OR_RETURN(settings_.advertised_host, ReachableHost(advertise_, ports.listen.host));
    return CompleteBus();
  }

  absl::Status CompleteBus() {
    settings_.bus = {.host = settings_.listen.host};
    settings_.advertised_bus_host = settings_.advertised_host;
    if (bus_.empty()) return absl::OkStatus();
    const absl::StatusOr<BusUrl> url = BusUrl::Parse(bus_);
    if (!url.ok()) return WithContext("--bus", url.status());
    settings_.bus = *url;
    const bool multicast = url->transport == BusUrl::Transport::kMulticast;
    if (multicast || (advertise_.empty() && !IsWildcard(url->host))) {
      settings_.advertised_bus_host = url->host;
    }
    if (!multicast && Address{.host = url->host}.IsLoopback()) return absl::OkStatus();
    LG_RETURN_IF_ERROR(ports_.CheckMayExpose("--bus", bus_));
    if (!multicast || plain_multicast_ || ports_.insecure) return absl::OkStatus();
    return InvalidArgument(
        "--bus {} is multicast, on which anyone on that network can read and forge every change, "
        "whatever the access file says; add --plain-multicast if that is intended",
        Excerpt(bus_));
  }

  // An access file opens the node's ports to the network only if it can guard them.
  absl::Status CheckGuarded(const Security& security) const {
    const bool exposed =
        !settings_.listen.IsLoopback() || !Address{.host = settings_.bus.host}.IsLoopback();
    if (!exposed || security.policy() == nullptr) return absl::OkStatus();
    if (security.grid_secret() == nullptr && !ports_.insecure) {
      return FailedPrecondition(
          "{} has no secret by which the grid's roles know each other; add `grid: {{secret_file: "
          "FILE}}` to it",
          Excerpt(ports_.security.access));
    }
    if (security.cluster() == nullptr) {
      LogWarning("without --cluster-cert, calls between the roles cross the network unencrypted");
    }
    return absl::OkStatus();
  }

  absl::Status Serve() {
    ServerProcess process(process_settings_);
    LG_RETURN_IF_ERROR(process.security().Load(ports_.security, etcd_.tls));
    LG_RETURN_IF_ERROR(CheckGuarded(process.security()));
    settings_.etcd.tls = process.security().etcd();
    LG_ASSIGN_OR_RETURN(const Plugins plugins, Plugins::Load(plugins_));
    plugins.Announce();
    settings_.functions = plugins.functions;
    if (http_) LG_RETURN_IF_ERROR(process.Monitor(*http_));
    return RunNode(settings_, process);
  }

  EtcdFlags etcd_;
  PortFlags ports_;
  ProcessSettings process_settings_;
  std::string bus_;
  bool plain_multicast_ = false;
  std::string advertise_;
  std::vector<std::string> plugins_;
  NodeSettings settings_;
  std::optional<Address> http_;
};

}  // namespace

std::unique_ptr<Command> MakeNodeCommand() { return std::make_unique<NodeCommand>(); }

}  // namespace livegrid::cli
