#include "cli/bench/bench_command.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "cli/bench/change_workloads.h"
#include "cli/bench/scale_runs.h"
#include "cli/commands/client_flags.h"
#include "cli/process/exit.h"
#include "cli/process/output.h"
#include "common/base/limits.h"
#include "common/wire/system/address.h"

namespace livegrid::cli::bench {
namespace {

struct Workload {
  std::string_view name;
  std::string_view summary;
  // Separated by spaces, with FILE if it reads one. A flag that no workload names is for all.
  std::string_view flags;
  absl::Status (*run)(Testbed& testbed, const Settings& settings, Report& report) = nullptr;
  bool cluster = false;
  bool tenants = false;

  bool Takes(std::string_view flag) const {
    return fmt::format(" {} ", flags).find(fmt::format(" {} ", flag)) != std::string::npos;
  }
};

absl::Status MeasureProcessors(Testbed& testbed, const Settings& settings, Report& report) {
  return RunProcessors(testbed, settings.part, settings.LoadOn(100'000), report);
}

constexpr auto kWorkloads = std::to_array<Workload>({
    {"orders", "each query wants two symbols, an owner and a least volume",
     "rows queries seconds rate columns connections churn server zipf", MeasureOrders},
    {"ranges", "each query wants a range of prices",
     "rows queries seconds rate columns connections churn server wide", MeasureRanges},
    {"unanchored", "queries that no index can narrow down",
     "rows queries seconds rate columns connections churn server", MeasureUnanchored},
    {"hot", "orders, and a busy row that every query matches",
     "rows queries seconds rate columns connections churn server", MeasureHot},
    {"lists", "each query names a thousand ids",
     "rows queries seconds rate columns connections churn server", MeasureLists},
    {"fanout", "a thousand connections want the same hundred symbols",
     "rows seconds rate columns connections server", MeasureFanout},
    {"leaderboard", "top-20 windows and sums by symbol",
     "rows queries seconds rate columns connections server", MeasureLeaderboard},

    {"noisy", "orders, alone and then beside stopped readers, ruinous queries and a flood",
     "rows queries seconds rate", MeasureNoisy, /*cluster=*/false, /*tenants=*/true},
    {"cluster", "orders on three nodes and two gateways",
     "rows queries seconds rate columns connections churn zipf", MeasureOrders, /*cluster=*/true},
    {"failover", "the same while nodes join, leave and die", "rows queries rate", MeasureFailover,
     /*cluster=*/true},
    {"processor", "a formula, a view and the matcher", "rows seconds rate part", MeasureProcessors},

    {"storm", "all subscriptions start at once under steady writes", "rows queries seconds rate",
     MeasureStorm},
    {"replay", "a recorded feed from FILE", "FILE queries seconds key removes", MeasureReplay},
    {"memory", "resident bytes a row, and under churn", "rows", MeasureMemory},
    {"subscriptions", "resident bytes an idle subscription", "rows queries", MeasureSubscriptions},
    {"restart", "seconds until a stopped or killed server serves", "rows seconds", MeasureRestart},
});

std::string Examples() {
  std::string text =
      "  livegrid bench orders\n"
      "  livegrid bench orders --rate 100000\n"
      "  livegrid bench orders --zipf --churn 1000 --columns 50\n"
      "  livegrid bench fanout --server grid:7400 --metrics grid:7480\n"
      "  livegrid bench failover\n"
      "  livegrid bench replay orders.csv.xz --removes action=deleted\n"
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
    client_.options.servers.clear();
    client_.Declare(flags);
    flags.List(
        "metrics", metrics_, "ADDR",
        "with --server, the HTTP addresses of the processes whose CPU time and memory count");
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
    flags.Integer("columns", settings_.columns, OrderTable::kColumns, limits::kColumns - 1,
                  "in the table, all of which are selected");
    flags.Integer("connections", settings_.connections, 1, 10'000,
                  "deal the subscriptions over this many (default: 1; for fanout, 1000)");
    flags.Integer("churn", settings_.churn, 1, 1'000'000,
                  "cancel and replace this many subscriptions a second");
    flags.Bool("zipf", settings_.zipf, "skew symbols and rows, and give every query one owner");
    flags.Bool("wide", settings_.wide, "make the ranges wide, and add a rare condition");
    flags.String("key", settings_.key, "FIELD", "of the feed's rows (default: the first field)");
    flags.String("removes", settings_.removes, "FIELD=TEXT",
                 "marks the feed's lines that remove a row (default: all are upserts)");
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
      return InvalidArgument("{} has no --{}, which is for {}{}", workload.name, flag, takers,
                             flag == "server" ? "; it needs servers of its own" : "");
    }
    if (typed_.at("metrics") && !in_running_grid()) {
      return InvalidArgument("--metrics needs --server");
    }
    for (const char* flag : {"sync", "scratch-dir"}) {
      if (!typed_.at(flag) || !in_running_grid()) continue;
      return InvalidArgument("--{} is for the benchmark's own servers, not for --server", flag);
    }
    return WithContext("--server or --metrics", CheckAddresses());
  }

  absl::Status CheckAddresses() const {
    if (!in_running_grid()) return absl::OkStatus();
    for (const auto* list : {&client_.options.servers, &metrics_}) {
      for (const std::string& address : *list) LG_RETURN_IF_ERROR(Address::Parse(address).status());
    }
    return absl::OkStatus();
  }

  // Never by LIVEGRID_SERVER or a config file: nobody should load a grid in use by accident.
  bool in_running_grid() const { return typed_.at("server"); }

  absl::Status Measure(const Workload& workload) {
    options_.parent = scratch_dir_;
    options_.cluster = workload.cluster;
    options_.tenants = workload.tenants;
    if (workload.Takes("columns")) options_.columns = settings_.columns;
    if (in_running_grid()) {
      options_.grid = client_.options;
      options_.metrics = metrics_;
    }
    LG_ASSIGN_OR_RETURN(const auto testbed, Testbed::Start(options_));
    const absl::Status measured = RunAndPrint(workload, *testbed);
    const absl::Status closed = testbed->Close();
    if (!measured.ok() && !closed.ok()) PrintError(Message(closed));
    return measured.ok() ? closed : measured;
  }

  absl::Status RunAndPrint(const Workload& workload, Testbed& testbed) const {
    Report report;
    report.Add("workload", workload_);
    if (workload.Takes("zipf") && settings_.zipf) report.Add("zipf", true);
    if (workload.Takes("wide") && settings_.wide) report.Add("wide", true);
    LG_RETURN_IF_ERROR(workload.run(testbed, settings_, report));
    if (settings_.file.empty()) {
      report.Add("row",
                 fmt::format("{} columns of 8 bytes",
                             settings_.part == ProcessorPart::kMatcher ? 5 : options_.columns));
    }
    // A grid does not tell its clients whether it syncs.
    report.Add("sync", in_running_grid() ? Value() : Value(options_.sync));
    LG_ASSIGN_OR_RETURN(const GridStatus grid, testbed.client().GetStatus());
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
  std::vector<std::string> metrics_;
  std::map<std::string, bool> typed_;  // By flag: whether it is on the command line.
};

}  // namespace
}  // namespace livegrid::cli::bench

namespace livegrid::cli {

std::unique_ptr<Command> MakeBenchCommand() { return std::make_unique<bench::BenchCommand>(); }

}  // namespace livegrid::cli
