#include "cli/bench/bench_command.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "cli/bench/change_workloads.h"
#include "cli/commands/client_flags.h"
#include "cli/process/exit.h"
#include "cli/process/output.h"

namespace livegrid::cli::bench {
namespace {

struct Workload {
  std::string_view name;
  std::string_view summary;
  // Separated by spaces, with FILE if it reads one. All take --format, --sync and --scratch-dir.
  std::string_view flags;
  absl::Status (*run)(Testbed& testbed, const Settings& settings, Report& report) = nullptr;
  bool cluster = false;

  bool Takes(std::string_view flag) const {
    return fmt::format(" {} ", flags).find(fmt::format(" {} ", flag)) != std::string::npos;
  }
};

absl::Status MeasureMemory(Testbed& testbed, const Settings& settings, Report& report) {
  return RunMemory(testbed, settings.RowsOr(2'000'000), report);
}

absl::Status MeasureProcessors(Testbed& testbed, const Settings& settings, Report& report) {
  return RunProcessors(testbed, settings.part, settings.LoadOn(100'000), report);
}

constexpr auto kWorkloads = std::to_array<Workload>({
    {"orders", "each query wants two symbols, an owner and a least volume",
     "rows queries seconds rate", MeasureOrders},
    {"leaderboard", "top-20 windows and sums by symbol", "rows queries seconds rate",
     MeasureLeaderboard},

    {"cluster", "orders on three nodes and two gateways", "rows queries seconds rate",
     MeasureOrders, /*cluster=*/true},
    {"failover", "the same while nodes join, leave and die", "rows queries rate", MeasureFailover,
     /*cluster=*/true},
    {"processor", "a formula, a view and the matcher", "rows seconds rate part", MeasureProcessors},

    {"memory", "resident bytes a row", "rows", MeasureMemory},
});

std::string Examples() {
  std::string text =
      "  livegrid bench orders\n"
      "  livegrid bench orders --rate 100000\n"
      "  livegrid bench failover\n"
      "  livegrid bench processor --part view --rows 1000000\n"
      "  livegrid bench leaderboard --format jsonl\n"
      "\nWorkloads:\n";
  for (const Workload& workload : kWorkloads) {
    text += fmt::format("  {:<15}{}\n", workload.name, workload.summary);
  }
  return text;
}

// "a, b, c"; of those that take `flag`, if it is given.
std::string WorkloadNames(std::string_view flag = "") {
  std::vector<std::string_view> names;
  for (const Workload& workload : kWorkloads) {
    if (flag.empty() || workload.Takes(flag)) names.push_back(workload.name);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

class BenchCommand final : public Command {
 public:
  Help help() const override {
    return {"bench", "Measure a grid end to end, and check every result", examples_};
  }

  void Declare(FlagSet& flags) override {
    flags.Positional("WORKLOAD", workload_, "one of those below").required = true;
    flags.Positional("FILE", settings_.file, "for a workload that reads one");
    DeclareSettings(flags);
    flags.Bool("sync", options_.sync, "acknowledge a write only once it is on the disk");
    flags.String("scratch-dir", scratch_dir_, "DIR",
                 "where the server's data goes until the run ends; use a real disk");
    client_.Declare(flags);
    for (const Flag& flag : flags.flags()) flags.NoteIfTyped(flag.name, typed_[flag.name]);
  }

  int Run() override {
    const auto* workload = std::ranges::find(kWorkloads, workload_, &Workload::name);
    if (workload == kWorkloads.end()) {
      return FailUsage(help().name, fmt::format("there is no workload \"{}\"; try one of {}",
                                                Excerpt(workload_), WorkloadNames()));
    }
    if (const absl::Status usage = CheckFlags(*workload); !usage.ok()) {
      return FailUsage(help().name, Message(usage));
    }
    return Finish(Measure(*workload));
  }

 private:
  void DeclareSettings(FlagSet& flags) {
    flags.Integer("rows", settings_.rows, 10, 1'000'000'000,
                  "rows in the table (default: 100000 for most workloads)");
    flags.Integer("queries", settings_.queries, 0, 10'000'000,
                  "subscriptions (default: 10000 for most workloads)");
    flags.Integer("seconds", settings_.seconds, 1, 400, "how long to send changes");
    flags.Integer("rate", settings_.rate, 1, 10'000'000,
                  "send this many changes a second and time them (default: mostly flat out)");
    flags.Enum("part", settings_.part,
               {{"formula", ProcessorPart::kFormula},
                {"view", ProcessorPart::kView},
                {"matcher", ProcessorPart::kMatcher}},
               "of processor (default: each in turn)");
  }

  absl::Status CheckFlags(const Workload& workload) const {
    if (workload.Takes("FILE") == settings_.file.empty()) {
      return InvalidArgument("{} {} FILE", workload.name,
                             settings_.file.empty() ? "needs a" : "takes no");
    }
    for (const auto& [flag, typed] : typed_) {
      const std::string takers = WorkloadNames(flag);
      if (!typed || takers.empty() || workload.Takes(flag)) continue;
      return InvalidArgument("{} has no --{}, which is for {}", workload.name, flag, takers);
    }
    return absl::OkStatus();
  }

  absl::Status Measure(const Workload& workload) {
    options_.parent = scratch_dir_;
    options_.cluster = workload.cluster;
    LG_ASSIGN_OR_RETURN(const auto testbed, Testbed::Start(options_));
    Report report;
    report.Add("workload", workload_);
    LG_RETURN_IF_ERROR(workload.run(*testbed, settings_, report));
    report.Add("row", settings_.part == ProcessorPart::kMatcher ? "5 columns of 8 bytes"
                                                                : "6 columns of 8 bytes");
    report.Add("sync", options_.sync);
    LG_ASSIGN_OR_RETURN(const GridStatus grid, testbed->client().GetStatus());
    report.Add("replicas", int64_t{grid.replicas});
    report.AddMachine();

    Output output;
    output.buffer() = report.Text(client_.FormatFor(output));
    return output.Flush();
  }

  std::string examples_ = Examples();
  std::string workload_;
  Settings settings_;
  Testbed::Options options_;
  std::string scratch_dir_ = ".";
  ClientFlags client_;
  std::map<std::string, bool> typed_;  // By flag: whether it is on the command line.
};

}  // namespace
}  // namespace livegrid::cli::bench

namespace livegrid::cli {

std::unique_ptr<Command> MakeBenchCommand() { return std::make_unique<bench::BenchCommand>(); }

}  // namespace livegrid::cli
