// drain, undrain, forget and recover.
#include <thread>
#include <utility>

#include "cli/admin/commands.h"
#include "cli/admin/drain_progress.h"
#include "cli/admin/etcd_rebuild.h"
#include "cli/admin/status_probe.h"
#include "cli/cluster/etcd_flags.h"
#include "cli/commands/client_flags.h"
#include "cli/output/row_printer.h"
#include "cli/output/terminal_text.h"
#include "cli/process/exit.h"
#include "cli/security/security.h"

namespace livegrid::cli {
namespace {

using Action = AdminRequest::Action;
using Lines = std::vector<std::string>;

constexpr Duration kDrainPollInterval = std::chrono::milliseconds(200);

void SayProgress(std::string_view line) { PrintToStderr(PrintableLines(line) + "\n"); }

// Sends one request through a gateway, and prints what was done.
class AdminCommand : public Command {
 public:
  AdminCommand(Help help, Action action) : help_(help), request_{.action = action} {}

  Help help() const final { return help_; }

  void Declare(FlagSet& flags) override {
    flags
        .Positional("NODE", request_.node, "the node's name or id, as `livegrid status` shows them")
        .required = true;
    flags_.Declare(flags);
  }

  int Run() override {
    const auto client = client::Client::Connect(flags_.options);
    if (!client.ok()) return FailToConnect(help_.name, client.status());
    const absl::StatusOr<AdminResponse> response = (*client)->Administer(request_);
    return Report(response.ok() ? Conclude(**client, *response) : response.status());
  }

 protected:
  virtual absl::StatusOr<Lines> Conclude(client::Client& /*client*/,
                                         const AdminResponse& response) {
    return response.lines;
  }

  int Report(const absl::StatusOr<Lines>& lines) const {
    if (!lines.ok()) return Finish(lines.status());
    Output output;
    const Format format = flags_.FormatFor(output);
    if (format == Format::kTable) {
      for (const std::string& line : *lines) output.buffer() += Printable(line) + "\n";
    } else {
      const std::vector<ColumnSpec> columns = {{"message", kStringType}};
      const auto printer = RowPrinter::Make(format, columns, output);
      for (const std::string& line : *lines) printer->Print(std::vector<Value>{line});
      printer->End();
    }
    return Finish(output.Flush());
  }

  Help help_;
  AdminRequest request_;
  ClientFlags flags_;
};

class DrainCommand final : public AdminCommand {
 public:
  DrainCommand()
      : AdminCommand({"drain", "Move every partition off a node, and wait until that is done",
                      "  livegrid drain north"},
                     Action::kDrain) {}

 private:
  absl::StatusOr<Lines> Conclude(client::Client& client, const AdminResponse& response) override {
    for (const std::string& line : response.lines) SayProgress(line);
    DrainProgress progress(response, client.executor().Now(), SayProgress);
    while (true) {
      const auto status = ProbeStatus(client, flags_.options.servers.size());
      LG_ASSIGN_OR_RETURN(const bool drained, progress.Observe(status, client.executor().Now()));
      if (drained) return Lines{progress.name() + " is drained, and may be stopped"};
      std::this_thread::sleep_for(kDrainPollInterval);
    }
  }
};

class RecoverCommand final : public AdminCommand {
 public:
  RecoverCommand()
      : AdminCommand({"recover", "Give up lost writes: promote stale replicas, or rebuild etcd",
                      "  livegrid recover\n"
                      "  livegrid recover --etcd 127.0.0.1:2379 --data-dir /var/lib/livegrid"},
                     Action::kRecover) {}

  void Declare(FlagSet& flags) override {
    flags.Bool("accept-empty", request_.accept_empty,
               "let a partition that no live node has start empty");
    etcd_.Declare(flags, /*required=*/false);
    flags.String("data-dir", data_dir_, "DIR",
                 "with --etcd: rebuild etcd from this stopped node's directory");
    // A node's environment has both, which must not turn one kind of recovery into the other.
    flags.NoteIfTyped("etcd", rebuild_);
    flags.NoteIfTyped("data-dir", rebuild_);
    flags_.Declare(flags);
  }

  int Run() override {
    if (!rebuild_) return AdminCommand::Run();
    if (etcd_.endpoints.empty() || data_dir_.empty()) {
      return FailUsage(help_.name,
                       "give both --etcd and --data-dir to rebuild etcd, or neither to promote "
                       "stale replicas");
    }
    if (request_.accept_empty) return FailUsage(help_.name, "--accept-empty is not for --etcd");
    absl::StatusOr<EtcdOptions> options = etcd_.Options();
    if (!options.ok()) return FailUsage(help_.name, Message(options.status()));
    Counters counters;
    Security security(counters);
    if (const absl::Status loaded = security.Load({}, etcd_.tls); !loaded.ok()) {
      return Finish(loaded);
    }
    options->tls = security.etcd();
    return Report(RebuildEtcd(*std::move(options), data_dir_));
  }

 private:
  EtcdFlags etcd_;
  std::string data_dir_;
  bool rebuild_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeDrainCommand() { return std::make_unique<DrainCommand>(); }

std::unique_ptr<Command> MakeUndrainCommand() {
  return std::make_unique<AdminCommand>(
      Command::Help{"undrain", "Allow partitions on a drained node again",
                    "  livegrid undrain north"},
      Action::kUndrain);
}

std::unique_ptr<Command> MakeForgetCommand() {
  return std::make_unique<AdminCommand>(
      Command::Help{"forget", "Give up a dead node, so that others take its place at once",
                    "  livegrid forget north"},
      Action::kForget);
}

std::unique_ptr<Command> MakeRecoverCommand() { return std::make_unique<RecoverCommand>(); }

}  // namespace livegrid::cli
