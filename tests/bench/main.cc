#include <absl/strings/numbers.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <span>
#include <string>
#include <vector>

#include "cli/process/exit.h"
#include "cli/process/output.h"
#include "tests/bench/drivers.h"

namespace livegrid::peers {
namespace {

constexpr std::string_view kUsage = R"(usage: peer_bench COMMAND [FLAG N]...

Gives the changes of `livegrid bench orders` to other systems, and prints one JSON object.
`./dev bench` starts their servers and runs this.

  nats --port N [--rate N]
      publishes each change to `symbol.owner`, with a subscription for each pair of each query
  nats-fanout --port N [--connections 1000]
      publishes each change to its symbol; each connection subscribes to the same 100
  redis --port N [--connections 32]
      sends HSET and PUBLISH for each change, pipelined over that many connections
  files DIR [--changes 1500000]
      writes create.sql, rows.csv, queries.sql and changes.csv for `livegrid`;
      rows.resp, changes.resp and changes-hset.resp (without PUBLISH) for `redis-cli --pipe`;
      and the outcome: the table as final.csv, and the ids in each result as answers.csv

The other flags are --rows 100000, --queries 10000 and --seconds 5. Servers are on 127.0.0.1.
)";

struct Flag {
  std::string_view name;
  uint64_t Settings::* value = nullptr;
  uint64_t most = 0;
};

constexpr std::array<Flag, 7> kFlags = {{{"--port", &Settings::port, 65'535},
                                         {"--rows", &Settings::rows, 100'000'000},
                                         {"--queries", &Settings::queries, 1'000'000},
                                         {"--seconds", &Settings::seconds, 400},
                                         {"--rate", &Settings::rate, 10'000'000},
                                         {"--connections", &Settings::connections, 10'000},
                                         {"--changes", &Settings::changes, 100'000'000}}};

absl::StatusOr<Settings> ReadFlags(std::span<const std::string> words) {
  Settings settings;
  for (size_t i = 0; i < words.size(); i += 2) {
    const auto* const flag = std::ranges::find(kFlags, words[i], &Flag::name);
    if (flag == kFlags.end()) return InvalidArgument("there is no flag {}", Excerpt(words[i]));
    uint64_t& value = settings.*flag->value;
    if (i + 1 == words.size() || !absl::SimpleAtoi(words[i + 1], &value) || value == 0 ||
        value > flag->most) {
      return InvalidArgument("{} takes a number from 1 to {}", flag->name, flag->most);
    }
  }
  return settings;
}

absl::Status Measure(std::span<const std::string> words, Report& report) {
  const std::string& command = words.front();
  if (command == "files") {
    if (words.size() < 2 || words[1].starts_with("--")) return InvalidArgument("files needs DIR");
    LG_ASSIGN_OR_RETURN(const Settings settings, ReadFlags(words.subspan(2)));
    return WriteOrderFiles(settings, words[1], report);
  }
  const auto run = command == "nats"          ? RunNatsOrders
                   : command == "nats-fanout" ? RunNatsFanout
                   : command == "redis"       ? RunRedisOrders
                                              : nullptr;
  if (run == nullptr) return InvalidArgument("there is no command {}", Excerpt(command));
  LG_ASSIGN_OR_RETURN(const Settings settings, ReadFlags(words.subspan(1)));
  if (settings.port == 0) return InvalidArgument("{} needs --port", command);
  return run(settings, report);
}

int Main(const std::vector<std::string>& words) {
  cli::Output output;
  if (words.empty() || std::ranges::count(words, "--help") != 0) {
    output.buffer() = kUsage;
    return cli::Finish(output.Flush());
  }
  Report report;
  if (const absl::Status status = Measure(words, report); !status.ok()) {
    cli::PrintError(Message(status));
    return absl::IsInvalidArgument(status) ? cli::kExitUsage : cli::kExitFailed;
  }
  output.buffer() = report.Text(cli::Format::kJsonl);
  return cli::Finish(output.Flush());
}

}  // namespace
}  // namespace livegrid::peers

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  return livegrid::peers::Main({argv + 1, argv + argc});
}
