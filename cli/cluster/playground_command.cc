#include <absl/strings/str_join.h>

#include <atomic>
#include <filesystem>

#include "cli/cluster/commands.h"
#include "cli/cluster/local_cluster.h"
#include "cli/process/exit.h"
#include "cli/process/output.h"
#include "cli/process/temporary_directory.h"
#include "cli/role/plugin_flag.h"
#include "cli/role/server_flags.h"
#include "common/wire/port_check.h"

namespace livegrid::cli {
namespace {

constexpr int kVictim = 2;  // The node that the suggestions kill.

std::string UsualAddressIfFree() {
  const bool free = CheckCanListen(*Address::Parse(kUsualListenAddress)).ok();
  return free ? kUsualListenAddress : kFreeLoopbackPort;
}

std::string GatewayAddresses(const LocalCluster& cluster) {
  return cluster.gateways().front().address + "," + cluster.gateways().back().address;
}

std::string ProcessTable(const LocalCluster& cluster, const ChildProcess& views) {
  const auto line = [](std::string_view name, const auto& pid, std::string_view address) {
    return fmt::format("  {:<12}{:<10}{}\n", name, pid, address);
  };
  std::string text = line("process", "pid", "address") +
                     line("etcd", cluster.etcd().pid(), cluster.etcd_address());
  for (const ChildServer* server : cluster.Servers()) {
    text += line(server->process->name(), server->process->pid(), server->address);
  }
  return text + line(views.name(), views.pid(), "none");
}

std::string Suggestions(const LocalCluster& cluster) {
  return fmt::format(
      R"text(In other terminals:

  export PATH="{folder}:$PATH" LIVEGRID_SERVER={gateways}
  livegrid sql "create table counters (id int64 primary key, n int64)"
  livegrid sql "insert into counters values (1, 0), (2, 0), (3, 0)"
  livegrid sql "create view total as select sum(n) as n from counters"
  livegrid subscribe "select * from counters"
  while livegrid sql "update counters set n = n + 1"; do sleep 0.2; done

Kill a node, see what the grid made of that, and start the node again:

  kill -9 {pid}
  livegrid status
  livegrid {node}

The servers' logs follow. Ctrl-C stops the processes above and removes their data.

)text",
      fmt::arg("folder", std::filesystem::path(OwnProgram()).parent_path().string()),
      fmt::arg("gateways", GatewayAddresses(cluster)),
      fmt::arg("pid", cluster.nodes().at(kVictim).process->pid()),
      fmt::arg("node", absl::StrJoin(cluster.NodeArguments(kVictim), " ")));
}

class PlaygroundCommand final : public Command {
 public:
  Help help() const override {
    return {"playground", "Run a small cluster on this machine, to try things on",
            "  livegrid playground"};
  }

  void Declare(FlagSet& flags) override {
    flags.String("listen", listen_, "ADDR",
                 "the first gateway's address (default: 127.0.0.1:7400, if that is free)");
  }

  int Run() override {
    if (listen_.empty()) listen_ = UsualAddressIfFree();
    const absl::StatusOr<Address> address = Address::Parse(listen_);
    if (address.ok() && address->IsLoopback()) return Finish(Play());
    return FailUsage(help().name, fmt::format("--listen: \"{}\" is not a HOST:PORT on loopback",
                                              Excerpt(listen_)));
  }

 private:
  absl::Status Play() const {
    const StopSignal stop(/*on_hangup=*/true);
    LG_ASSIGN_OR_RETURN(const auto directory, TemporaryDirectory::Create("livegrid-cluster"));
    std::atomic<bool> showing_logs = false;
    const auto show = [&](std::string_view name, std::string_view line) {
      if (showing_logs) PrintToStderr(fmt::format("{:<10}{}\n", name, line));
    };
    const auto cluster = LocalCluster::Start(
        {.directory = directory.path(), .first_gateway = listen_, .log = show}, stop);
    if (stop.WaitFor(Duration::zero())) return absl::OkStatus();
    LG_RETURN_IF_ERROR(cluster.status());
    LG_ASSIGN_OR_RETURN(
        const ChildServer views,
        ChildServer::Processor(kViewsPlugin, kViewsPlugin, GatewayAddresses(**cluster), show));

    Output output;
    output.buffer() = fmt::format("The cluster is ready, with its data in {}.\n\n{}\n{}",
                                  directory.path().string(),
                                  ProcessTable(**cluster, *views.process), Suggestions(**cluster));
    LG_RETURN_IF_ERROR(output.Flush());
    showing_logs = true;
    stop.Wait();
    showing_logs = false;
    return absl::OkStatus();
  }

  std::string listen_;
};

}  // namespace

std::unique_ptr<Command> MakePlaygroundCommand() { return std::make_unique<PlaygroundCommand>(); }

}  // namespace livegrid::cli
