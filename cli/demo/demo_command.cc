#include "cli/demo/demo_command.h"

#include <array>
#include <cerrno>

#include "cli/demo/market.h"
#include "cli/output/live_display.h"
#include "cli/process/child_server.h"
#include "cli/process/exit.h"
#include "cli/process/signals.h"
#include "cli/process/temporary_directory.h"
#include "client/cpp/adapters/client.h"
#include "client/cpp/session.h"

namespace livegrid::cli {
namespace {

using std::chrono::milliseconds;

constexpr Duration kMoveInterval = milliseconds(20);
constexpr size_t kOrdersPerMove = 60;
constexpr Duration kHeadlineInterval = milliseconds(500);
constexpr Duration kLengthWithoutTerminal = milliseconds(3000);
constexpr Canvas kPage{.width = 120, .height = 34};

struct Panel {
  std::string_view caption;
  std::string_view query;
};

// Each query fits a window of 80 columns.
constexpr std::array<Panel, 3> kPanels = {{
    {"A leaderboard",
     "subscribe symbol, sum(volume) from orders group by 1 order by 2 desc limit 5"},
    {"A watchlist", "subscribe * from quotes where symbol in ['ACME', 'BOLT', 'NOVA']"},
    {"My large orders",
     "subscribe * from orders where symbol='ACME' and owner='Me' and volume > 500"},
}};

// Moves the market and shows the panels, on the client's loop, until something stops the loop.
class Show {
 public:
  Show(client::Client& client, Market& market, Output& output, const ChildServer& server)
      : client_(client),
        market_(market),
        writer_(client.executor(), client.gateway()),
        session_(client.executor(), client.gateway(), [this] { CheckPanels(); }),
        display_(client.executor(), output, dashboard_, kPage, [&client] { client.Stop(); }),
        move_(client.executor(), [this] { Move(); }),
        counted_at_(client.executor().Now()) {
    for (const Panel& panel : kPanels) {
      session_.Subscribe(std::string(panel.query), dashboard_.Add(panel.query, panel.caption));
    }
    if (CanDrawInPlace(output)) {
      // The program as it was called, since it may not be on the PATH.
      dashboard_.SetFooter(
          {fmt::format("q quits. Try your own query at http://{}/ or in another terminal:",
                       server.http_address),
           fmt::format("{} subscribe --server {} \\", Printable(program_invocation_name),
                       server.address),
           "  \"select * from orders where owner = 'Me' and volume > 1500\""});
    }
    dashboard_.SetHeadline(std::string(kTitle));
    move_.Pull();
  }

  const absl::Status& status() const { return status_; }
  uint64_t committed() const { return committed_; }

 private:
  static constexpr std::string_view kTitle = "Livegrid: live queries on a made-up market";

  void Move() {
    const Time now = client_.executor().Now();
    if (writer_.HasRoom()) {
      Check(writer_.Send(market_.Move(/*quotes=*/1, kOrdersPerMove),
                         [this](const absl::StatusOr<WriteOutcome>& outcome) { Count(outcome); }));
    }
    if (now - counted_at_ >= kHeadlineInterval) {
      const uint64_t rows = committed_ - std::exchange(counted_, committed_);
      const uint64_t rate = std::chrono::seconds(rows) / (now - std::exchange(counted_at_, now));
      dashboard_.SetHeadline(fmt::format("{} · {} writes a second", kTitle, WithCommas(rate)));
    }
    move_.PullAt(now + kMoveInterval);
  }

  void Count(const absl::StatusOr<WriteOutcome>& outcome) {
    if (!outcome.ok()) return Check(outcome.status());
    if (!outcome->refusals.empty()) Check(outcome->refusals.front().cause);
    committed_ += outcome->rows;
  }

  void CheckPanels() {
    for (const LiveTable& table : dashboard_.tables()) {
      Check(table.status());
      // Nothing would start this server again.
      if (table.state() == LiveTable::State::kStale) Check(Unavailable("the server has gone"));
    }
  }

  void Check(const absl::Status& status) {
    status_.Update(status);
    if (!status.ok()) client_.Stop();
  }

  client::Client& client_;
  Market& market_;
  Dashboard dashboard_;
  client::Writer writer_;
  client::Session session_;
  LiveDisplay display_;
  Trigger move_;
  absl::Status status_;
  uint64_t committed_ = 0;
  uint64_t counted_ = 0;  // Of `committed_`, when the headline was last set.
  Time counted_at_;
};

absl::StatusOr<Market> OpenMarket(client::Client& client) {
  LG_RETURN_IF_ERROR(client.Sql(std::string(Market::kTables)).error);
  LG_ASSIGN_OR_RETURN(const SchemaPtr quotes, client.Describe("quotes"));
  LG_ASSIGN_OR_RETURN(const SchemaPtr orders, client.Describe("orders"));
  Market market(*quotes, *orders, /*seed=*/1);
  absl::Status written;
  LG_RETURN_IF_ERROR(client.Send(market.Open(), [&](const absl::StatusOr<WriteOutcome>& outcome) {
    written = outcome.status();
  }));
  client.Flush();
  LG_RETURN_IF_ERROR(written);
  return market;
}

class DemoCommand final : public Command {
 public:
  Help help() const override {
    return {"demo", "Watch live queries on a made-up market, with a server of its own"};
  }

  void Declare(FlagSet& /*flags*/) override {}

  int Run() override { return Finish(RunWithServer()); }

 private:
  absl::Status RunWithServer() {
    const StopSignal stop(/*on_hangup=*/true);
    LG_ASSIGN_OR_RETURN(const auto directory, TemporaryDirectory::Create("livegrid-demo"));
    LG_ASSIGN_OR_RETURN(const auto server, ChildServer::Serve(directory.path()));
    const absl::StatusOr<uint64_t> writes = Play(server, stop);
    LG_RETURN_IF_ERROR(server.process->Stop());
    LG_RETURN_IF_ERROR(writes.status());
    output_.buffer() += fmt::format(
        "{} live queries followed {}. The demo's server and its data are gone;\n"
        "`livegrid serve` starts one that stays.\n",
        kPanels.size(), Counted(*writes, "write"));
    return output_.Flush();
  }

  absl::StatusOr<uint64_t> Play(const ChildServer& server, const StopSignal& stop) {
    LG_ASSIGN_OR_RETURN(const auto client, client::Client::Connect({.servers = {server.address}}));
    LG_ASSIGN_OR_RETURN(Market market, OpenMarket(*client));
    const StopWatcher watcher(stop, [&client] { client->Stop(); });
    Trigger end(client->executor(), [&client] { client->Stop(); });
    if (!CanDrawInPlace(output_)) {
      end.PullAt(client->executor().Now() + kLengthWithoutTerminal);
      output_.buffer() += fmt::format("The console is at http://{}/\n", server.http_address);
      LG_RETURN_IF_ERROR(output_.Flush());
    }
    Show show(*client, market, output_, server);
    client->Run();
    LG_RETURN_IF_ERROR(show.status());
    return show.committed();
  }

  Output output_;
};

}  // namespace

std::unique_ptr<Command> MakeDemoCommand() { return std::make_unique<DemoCommand>(); }

}  // namespace livegrid::cli
