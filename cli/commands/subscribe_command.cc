#include <algorithm>

#include "cli/commands/client_flags.h"
#include "cli/commands/commands.h"
#include "cli/commands/followed_queries.h"
#include "cli/output/csv_events.h"
#include "cli/output/json_events.h"
#include "cli/output/live_display.h"
#include "cli/process/exit.h"
#include "cli/process/input.h"
#include "cli/process/log.h"
#include "cli/process/signals.h"
#include "client/cpp/session.h"
#include "common/query/sql.h"

namespace livegrid::cli {
namespace {

// For --format table where the output is no terminal.
constexpr Canvas kPage{.width = 1000, .height = 1000};

struct Query {
  std::string text;
  std::string place;  // In its file, if it has one.
};

absl::StatusOr<std::vector<Query>> ReadQueries(const std::string& path) {
  LG_ASSIGN_OR_RETURN(const std::string file, ReadWholeFile(path, limits::kQueryFileBytes));
  std::vector<Query> queries;
  std::string_view rest = file;
  for (size_t number = 1; !rest.empty(); ++number) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (SplitScript(line).empty()) continue;
    queries.push_back({std::string(line), fmt::format("{}: line {}", Excerpt(path), number)});
  }
  if (queries.empty()) return InvalidArgument("{} has no queries", Excerpt(path));
  return queries;
}

class SubscribeCommand final : public Command {
 public:
  Help help() const override {
    return {"subscribe", "Follow live queries",
            "  livegrid subscribe \"subscribe * from orders where volume > 1000\"\n"
            "  livegrid subscribe --file queries.sql --format jsonl"};
  }

  void Declare(FlagSet& flags) override {
    flags.Positional("QUERY", query_, "a SELECT or SUBSCRIBE statement");
    flags.String("file", file_, "QUERIES", "follow each line of this file instead");
    flags.Bool("every-change", every_change_,
               "when the reader is slow, wait for it rather than start again with a reset");
    flags.Bool("until-live", until_live_, "exit once every query has its current result");
    flags_.Declare(flags);
  }

  int Run() override {
    if (query_.empty() == file_.empty()) {
      return FailUsage(help().name, "subscribe needs either QUERY or --file");
    }
    const absl::StatusOr<std::vector<Query>> queries =
        file_.empty() ? std::vector<Query>{{.text = query_}} : ReadQueries(file_);
    if (!queries.ok()) return Finish(queries.status());
    format_ = flags_.FormatFor(output_);
    if (format_ == Format::kCsv && queries->size() > 1) {
      return FailUsage(help().name, "--format csv has room for one query; use jsonl for several");
    }

    const StopSignal stop;
    const auto client = client::Client::Connect(flags_.options);
    if (!client.ok()) return FailToConnect(help().name, client.status());
    const StopWatcher watcher(stop, [&client] { (*client)->Stop(); });
    Follow(**client, *queries);

    if (format_ == Format::kTable && until_live_ && ended_) PrintTables(*queries);
    PrintErrors();
    const int flushed = Finish(output_.Flush());
    return ended_ && followed_.any_failed() ? kExitFailed : flushed;
  }

 private:
  void Follow(client::Client& client, const std::vector<Query>& queries) {
    std::optional<LiveDisplay> display;
    if (format_ == Format::kTable && !until_live_) {
      if (CanDrawInPlace(output_)) dashboard_.SetFooter({"q or Ctrl-C quits"});
      display.emplace(client.executor(), output_, dashboard_, kPage, [&client] { client.Stop(); });
    }
    client::Session session(client.executor(), client.gateway(), [&] {
      const bool written = output_.Flush().ok();
      // The tables show their own errors, which are printed when the screen is given back.
      if (!display || !output_.is_terminal()) PrintErrors();
      if (format_ == Format::kCsv) WarnIfStale();
      ended_ = ended_ || (until_live_ ? followed_.all_live_or_failed() : followed_.all_failed());
      if (ended_ || !written) client.Stop();
    });
    for (size_t i = 0; i < queries.size(); ++i) {
      client::Subscriber& printer = MakePrinter(queries[i], i);
      session.Subscribe(queries[i].text, followed_.Add(printer, queries[i].place),
                        {.every_change = every_change_});
    }
    client.Run();
  }

  client::Subscriber& MakePrinter(const Query& query, size_t number) {
    if (format_ == Format::kTable) return dashboard_.Add(query.text);
    if (format_ == Format::kCsv)
      return *printers_.emplace_back(std::make_unique<CsvEvents>(output_));
    const auto label = file_.empty() ? std::nullopt : std::optional(number);
    return *printers_.emplace_back(std::make_unique<JsonEvents>(output_, label));
  }

  void PrintTables(const std::vector<Query>& queries) {
    for (size_t i = 0; i < queries.size(); ++i) {
      if (queries.size() > 1) {
        output_.buffer() += fmt::format("{}{}\n", i > 0 ? "\n" : "", Printable(queries[i].text));
      }
      dashboard_.tables()[i].PrintAll(output_);
    }
    output_.Flush().IgnoreError();
  }

  void PrintErrors() {
    for (const absl::Status& error : followed_.TakeErrors()) PrintError(Message(error));
  }

  // CSV has no line that could say it.
  void WarnIfStale() {
    const absl::Status reason = followed_.TakeStaleReason();
    if (!reason.ok()) LogWarning("the result is stale: {}", Message(reason));
  }

  std::string query_;
  std::string file_;
  bool every_change_ = false;
  bool until_live_ = false;
  ClientFlags flags_;

  Output output_;
  Format format_ = Format::kJsonl;
  Dashboard dashboard_;
  std::vector<std::unique_ptr<client::Subscriber>> printers_;
  FollowedQueries followed_;
  bool ended_ = false;  // By the queries themselves, not by the user.
};

}  // namespace

std::unique_ptr<Command> MakeSubscribeCommand() { return std::make_unique<SubscribeCommand>(); }

}  // namespace livegrid::cli
