#include "cli/commands/client_flags.h"
#include "cli/commands/commands.h"
#include "cli/commands/following.h"
#include "cli/commands/parameter_flag.h"
#include "cli/process/exit.h"
#include "cli/process/signals.h"

namespace livegrid::cli {
namespace {

class SubscribeCommand final : public Command {
 public:
  Help help() const override {
    return {"subscribe", "Follow live queries",
            "  livegrid subscribe \"subscribe * from orders where volume > 1000\"\n"
            "  livegrid subscribe --param ALV 'select * from orders where symbol = $1'\n"
            "  livegrid subscribe --resume-file position \"select * from orders\" >> events.jsonl\n"
            "  livegrid subscribe --file queries.sql --format jsonl"};
  }

  void Declare(FlagSet& flags) override {
    flags.Positional("QUERY", query_, "a SELECT or SUBSCRIBE statement");
    flags.String("file", file_, "QUERIES",
                 "follow each line of this file instead; a line `-- title: TEXT` names the next "
                 "one's table");
    DeclareParameters(flags, options_.subscription.parameters);
    flags.Bool("until-live", options_.until_live, "exit once every query has its current result");
    flags.Rate("max-rate", options_.max_rate,
               "at most this many frames a second, with the changes to each row merged");
    flags.Bool("every-change", options_.subscription.every_change,
               "when the reader is slow, wait for it rather than merge the changes to each row");
    flags.String("resume-file", resume_path_, "FILE",
                 "keep the position here, so that the next run prints only what it has missed");
    flags_.Declare(flags);
  }

  int Run() override {
    if (query_.empty() == file_.empty()) {
      return FailUsage(help().name, "subscribe needs either QUERY or --file");
    }
    absl::StatusOr<std::vector<FollowedQuery>> queries =
        file_.empty() ? std::vector<FollowedQuery>{{.text = query_}} : ReadQueryFile(file_);
    if (!queries.ok()) return Finish(queries.status());
    options_.numbered = !file_.empty();
    options_.format =
        resume_path_.empty() ? flags_.FormatFor(output_) : flags_.format.value_or(Format::kJsonl);
    if (const std::string_view conflict = Conflict(queries->size()); !conflict.empty()) {
      return FailUsage(help().name, conflict);
    }
    if (!resume_path_.empty()) {
      absl::StatusOr<ResumeFile> file = ResumeFile::Open(resume_path_);
      if (!file.ok()) return Finish(file.status());
      options_.resume_file = &resume_file_.emplace(*std::move(file));
    }
    return Follow(*std::move(queries));
  }

 private:
  std::string_view Conflict(size_t queries) const {
    if (options_.format == Format::kCsv && queries > 1) {
      return "--format csv has room for one query; use jsonl for several";
    }
    if (!resume_path_.empty() && options_.format != Format::kJsonl) {
      return "--resume-file needs --format jsonl: the other formats print from the whole result";
    }
    if (options_.max_rate > 0 && options_.subscription.every_change) {
      return "--max-rate merges changes, which --every-change forbids; give one of them";
    }
    return {};
  }

  int Follow(std::vector<FollowedQuery> queries) {
    const StopSignal stop;
    const auto client = client::Client::Connect(flags_.options);
    if (!client.ok()) return FailToConnect(help().name, client.status());
    const StopWatcher watcher(
        stop, [&client] { (*client)->Stop(); },
        resume_file_.has_value()
            ? Aborted("stopped with output unread; the next run may print some events again")
            : absl::OkStatus());
    Following following(**client, output_, std::move(queries), options_);
    const int status = Finish(following.Run());
    return following.failed() ? kExitFailed : status;
  }

  std::string query_;
  std::string file_;
  std::string resume_path_;
  FollowOptions options_{.footer = "q or Ctrl-C quits"};
  ClientFlags flags_;

  Output output_;
  std::optional<ResumeFile> resume_file_;
};

}  // namespace

std::unique_ptr<Command> MakeSubscribeCommand() { return std::make_unique<SubscribeCommand>(); }

}  // namespace livegrid::cli
