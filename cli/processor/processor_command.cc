#include "cli/processor/processor_command.h"

#include <unistd.h>

#include <optional>
#include <string>
#include <vector>

#include "cli/commands/client_flags.h"
#include "cli/process/exit.h"
#include "cli/process/log.h"
#include "cli/processor/hosting.h"
#include "cli/processor/settings_flag.h"
#include "cli/role/advertised_host.h"
#include "cli/role/plugin_flag.h"
#include "cli/role/server_flags.h"
#include "cli/role/server_process.h"
#include "common/plugin/adapters/loader.h"
#include "common/wire/system/entropy.h"
#include "processor/views/views_host.h"

namespace livegrid::cli {
namespace {

// Containers may share a host name and a process id.
std::string NewInstanceName() {
  return fmt::format("{}-{}-{:08x}", MachineName(), getpid(), static_cast<uint32_t>(Entropy()));
}

class ProcessorCommand final : public Command {
 public:
  Help help() const override {
    return {"processor", "Run a plugin, which computes tables from other tables",
            "  livegrid processor --plugin matcher\n"
            "  livegrid processor --plugin ./build/risk.so --set rate=0.03 --http 127.0.0.1:7481\n"
            "  livegrid processor --plugin views --functions ./build/risk.so"};
  }

  void Declare(FlagSet& flags) override {
    flags.String("plugin", name_or_path_, "NAME|FILE", "a bundled plugin's name, or a file's path")
        .required = true;
    settings_flag_.Declare(flags);
    flags.String("group", group_, "NAME",
                 "the instances with which it shares the work (default: the plugin's name)");
    flags.List("functions", function_names_, "NAME|FILE",
               "with --plugin views: the plugins whose functions the views call");
    DeclareMonitoring(flags, http_);
    flags.Bool("insecure", insecure_, "without a token, allow an --http address beyond loopback");
    security_.DeclareTls(flags, "--http");
    process_settings_.DeclareLog(flags);
    client_flags_.Declare(flags, "has no effect: a processor prints no results");
  }

  int Run() override {
    const absl::StatusOr<std::optional<Address>> http = ParseHttp();
    if (!http.ok()) return FailUsage(help().name, Message(http.status()));
    if (name_or_path_ != kViewsPlugin && !function_names_.empty()) {
      return FailUsage(help().name,
                       "--functions is for --plugin views; the servers run the queries of any "
                       "other plugin, so give them the functions with --plugin");
    }

    ServerProcess process(process_settings_);
    if (const absl::Status loaded = process.security().Load(security_); !loaded.ok()) {
      return Finish(loaded);
    }
    if (const absl::Status loaded = Load(); !loaded.ok()) return Finish(loaded);
    if (const absl::Status usage = settings_flag_.CheckAllRead(); !usage.ok()) {
      return FailUsage(help().name, Message(usage));
    }
    if (const absl::Status monitored = *http ? process.Monitor(**http) : absl::OkStatus();
        !monitored.ok()) {
      return Finish(monitored);
    }
    const auto client = client::Client::Connect(client_flags_.options);
    if (!client.ok()) return FailToConnect(help().name, client.status());
    return Finish(Compute(process, **client));
  }

 private:
  // An error is wrong usage.
  absl::StatusOr<std::optional<Address>> ParseHttp() const {
    LG_RETURN_IF_ERROR(security_.Check());
    if (http_.empty()) return std::nullopt;
    const absl::StatusOr<Address> address = Address::Parse(http_);
    if (!address.ok()) return WithContext("--http", address.status());
    // A grid with an access file leaves its monitoring open as well.
    const bool has_token = !client_flags_.options.credentials.token.empty();
    if (address->IsLoopback() || insecure_ || has_token) return *address;
    return InvalidArgument(
        "--http {} is not a loopback address, and anyone who reaches it can read the metrics; add "
        "--token, or --insecure if that is intended",
        Excerpt(http_));
  }

  absl::Status Load() {
    if (name_or_path_ == kViewsPlugin) {
      LG_ASSIGN_OR_RETURN(for_views_, Plugins::Load(function_names_));
      for_views_.Announce();
      return absl::OkStatus();
    }
    LG_ASSIGN_OR_RETURN(plugin_, LoadPlugin(name_or_path_));
    if (plugin_->abi->processor == nullptr) {
      return InvalidArgument(
          "plugin {} has no processor, only functions; give it to serve, or to every lvc-node and "
          "gateway, with --plugin, and to `processor --plugin views` with --functions",
          Excerpt(name_or_path_));
    }
    LG_ASSIGN_OR_RETURN(settings_, settings_flag_.GiveTo(*plugin_));
    return absl::OkStatus();
  }

  // Runs the client's loop on this thread, until a stop signal or a failure.
  absl::Status Compute(ServerProcess& process, client::Client& client) const {
    Executor& loop = client.executor();
    const std::string name = plugin_ ? plugin_->name : kViewsPlugin;
    const processor::HostContext context{
        .loop = loop,
        .gateway = client.gateway(),
        .counters = process.counters(),
        .group = group_.empty() ? name : group_,
        .instance = NewInstanceName(),
        .seed = Entropy(),
        .log = LogForProcessor,
        .on_failure = [&](const absl::Status& cause) { process.Fail(cause); }};
    LogInfo("running {} as instance {} of group {}", name, context.instance, context.group);
    const std::unique_ptr<processor::Host> host =
        plugin_ ? processor::StartPlugin(context,
                                         {*plugin_, settings_, process.plugin_metrics().Of(name)})
                : processor::StartViews(context, for_views_.functions.get());
    process.SetProbeOn(loop, [&] { return host->Readiness(); });
    process.watchdog().Watch({&loop});

    const auto leave = [&] {
      if (!process.failure().ok()) return client.Stop();  // The host has left by itself.
      LogInfo("stopping");
      LeaveSoon(loop, *host, [&] { client.Stop(); });
    };
    const StopWatcher watcher(process.stop(), [&] { loop.Post(leave); }, StuckIn(name));
    client.Run();
    process.watchdog().Release();
    process.SetReadiness(Unavailable("stopping"));
    return process.failure();
  }

  std::string name_or_path_;
  SettingsFlag settings_flag_;
  std::string group_;
  std::vector<std::string> function_names_;
  std::string http_;
  bool insecure_ = false;
  SecurityFlags security_;
  ProcessSettings process_settings_;
  ClientFlags client_flags_;

  std::optional<Plugin> plugin_;  // None for views.
  processor::Settings settings_;
  Plugins for_views_;
};

}  // namespace

std::unique_ptr<Command> MakeProcessorCommand() { return std::make_unique<ProcessorCommand>(); }

}  // namespace livegrid::cli
