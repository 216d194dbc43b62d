#include "cli/serve/serve_command.h"

#include <cstdlib>
#include <string>
#include <vector>

#include "cli/process/exit.h"
#include "cli/process/log.h"
#include "cli/role/server_process.h"
#include "cli/serve/served_processors.h"
#include "cli/serve/standalone_grid.h"

namespace livegrid::cli {
namespace {

class ServeCommand final : public Command {
 public:
  Help help() const override {
    return {"serve", "Run a whole grid in one process",
            "  livegrid serve\n"
            "  livegrid serve --data-dir /var/lib/livegrid --listen 127.0.0.1:7400\n"
            "  livegrid serve --listen 0.0.0.0:7400 --access access.yaml \\\n"
            "      --tls-cert grid.crt --tls-key grid.key --max-memory 8GiB\n"
            "  livegrid serve --plugin statistics --plugin ./build/risk.so --set rate=0.03"};
  }

  void Declare(FlagSet& flags) override {
    ports_.DeclareForClients(flags);
    storage_.Declare(flags);
    gateway_.Declare(flags);
    process_settings_.Declare(flags);
    flags.List("plugin", plugin_names_, "NAME|FILE",
               "plugins whose functions to add and whose processors to run");
    settings_.Declare(flags);
  }

  int Run() override {
    const absl::StatusOr<Ports> ports = ports_.Parse();
    if (!ports.ok()) return FailUsage(help().name, Message(ports.status()));

    ServerProcess process(process_settings_);
    const absl::StatusOr<Plugins> plugins = Plugins::Load(plugin_names_);
    if (!plugins.ok()) return Finish(plugins.status());
    ServedProcessors processors(process);
    if (const absl::Status prepared = processors.Prepare(*plugins, settings_); !prepared.ok()) {
      return Finish(prepared);
    }
    if (const absl::Status usage = settings_.CheckAllRead(); !usage.ok()) {
      return FailUsage(help().name, Message(usage));
    }
    return Finish(Serve(*ports, process, *plugins, processors));
  }

 private:
  absl::Status Serve(const Ports& ports, ServerProcess& process, const Plugins& plugins,
                     ServedProcessors& processors) const {
    LG_RETURN_IF_ERROR(process.security().Load(ports_.security));
    StandaloneGrid grid(storage_, gateway_, ports, *plugins.functions, process);
    LG_ASSIGN_OR_RETURN(const Address address, grid.Start());
    storage_.Announce();
    plugins.Announce();
    ports_.WarnIfPlain(address);
    LogInfo("listening on {}", address.ToString());
    processors.Start(grid);

    process.AwaitStop();
    const absl::Status stuck = processors.Stop();
    const absl::Status stopped = grid.Stop();
    absl::Status outcome = process.failure();
    outcome.Update(stopped);
    if (!stuck.ok()) std::_Exit(Finish(outcome.ok() ? stuck : outcome));
    return outcome;
  }

  PortFlags ports_{.listen = kUsualListenAddress, .http = kUsualHttpAddress};
  StorageSettings storage_{.data_dir = "livegrid-data"};
  GatewaySettings gateway_{.backpressure = true};
  ProcessSettings process_settings_;
  std::vector<std::string> plugin_names_;
  SettingsFlag settings_;
};

}  // namespace

std::unique_ptr<Command> MakeServeCommand() { return std::make_unique<ServeCommand>(); }

}  // namespace livegrid::cli
