#include <absl/strings/str_join.h>
#include <absl/time/time.h>

#include <algorithm>
#include <thread>

#include "cli/admin/commands.h"
#include "cli/admin/status_printer.h"
#include "cli/admin/status_probe.h"
#include "cli/commands/client_flags.h"
#include "cli/process/exit.h"

namespace livegrid::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Duration kRetryPause = std::chrono::milliseconds(50);
constexpr Duration kShortestAttempt = std::chrono::milliseconds(500);

// The readers of such views are not told, and a restore into a new cluster brings views along.
void WarnOfUnattendedViews(client::Client& client, const GridStatus& status) {
  const bool is_clusters_admin = !status.nodes.empty() && !IsStandalone(status);
  if (!is_clusters_admin || !status.ready || status.tables.empty()) return;
  if (!HasUnattendedViews(client)) return;
  PrintToStderr(
      "warning: nothing keeps the grid's views current; start `livegrid processor --plugin "
      "views`\n");
}

class StatusCommand final : public Command {
 public:
  Help help() const override {
    return {"status", "Show the nodes, partitions and tables of a grid",
            "  livegrid serve & livegrid status --wait 30s"};
  }

  void Declare(FlagSet& flags) override {
    flags.Interval("wait", wait_,
                   "wait this long for a grid whose partitions are all served, replicated and "
                   "in place, and fail without one");
    flags_.Declare(flags);
  }

  int Run() override {
    if (wait_ > Duration::zero()) return Wait();
    const auto client = client::Client::Connect(flags_.options);
    if (!client.ok()) return FailToConnect(help().name, client.status());
    const absl::StatusOr<GridStatus> status = ProbeStatus(**client, flags_.options.servers.size());
    return status.ok() ? Report(**client, *status) : Finish(status.status());
  }

 private:
  int Wait() const {
    const Clock::time_point deadline = Clock::now() + wait_;
    while (true) {
      client::ClientOptions options = flags_.options;
      options.connect_timeout =
          std::clamp(deadline - Clock::now(), kShortestAttempt, options.connect_timeout);
      const auto client = client::Client::Connect(options);
      const absl::StatusOr<GridStatus> status =
          client.ok() ? ProbeStatus(**client, options.servers.size()) : client.status();
      if (status.ok() && status->ready) return Report(**client, *status);
      if (absl::IsInvalidArgument(status.status()) || absl::IsUnauthenticated(status.status()) ||
          absl::IsPermissionDenied(status.status())) {
        return FailToConnect(help().name, status.status());
      }
      if (Clock::now() >= deadline) return Finish(TimeOut(status));
      std::this_thread::sleep_for(kRetryPause);
    }
  }

  absl::Status TimeOut(absl::StatusOr<GridStatus> status) const {
    const std::string why = status.ok() ? absl::StrJoin(status->reasons, "\n  ")
                                        : std::string(Message(status.status()));
    if (status.ok()) {
      // A person would read them twice.
      if (flags_.FormatFor(Output()) == Format::kTable) status->reasons.clear();
      Print(*status).IgnoreError();
    }
    return DeadlineExceeded("the grid is not ready after {}:\n  {}",
                            absl::FormatDuration(absl::FromChrono(wait_)), why);
  }

  int Report(client::Client& client, const GridStatus& status) const {
    const absl::Status printed = Print(status);
    WarnOfUnattendedViews(client, status);
    return Finish(printed);
  }

  absl::Status Print(const GridStatus& status) const {
    Output output;
    PrintStatus(status, flags_.FormatFor(output), output);
    return output.Flush();
  }

  Duration wait_{};
  ClientFlags flags_;
};

}  // namespace

std::unique_ptr<Command> MakeStatusCommand() { return std::make_unique<StatusCommand>(); }

}  // namespace livegrid::cli
