#include "cli/shell/shell.h"

#include <absl/strings/ascii.h>

#include <memory>
#include <optional>

#include "cli/commands/following.h"
#include "cli/commands/statement_runner.h"
#include "cli/commands/waiting.h"
#include "cli/output/terminal_text.h"
#include "cli/process/exit.h"
#include "cli/shell/line_editor.h"
#include "common/query/sql/lexer.h"

namespace livegrid::cli {
namespace {

constexpr std::string_view kHelp =
    "End each statement with a semicolon. SUBSCRIBE keeps a query live until Ctrl-C.\n"
    "Tab completes. SHOW TABLES and DESCRIBE look around. Ctrl-D or `quit` leaves.\n";

// Asks the server each time, so that a new table is there at once.
class ServerNames final : public Names {
 public:
  explicit ServerNames(client::Client& client)
      : client_(client), deadline_(client.executor().Now() + kPatience) {}

  std::vector<std::string> Tables() override {
    std::vector<std::string> tables;
    const auto status = Ask<GridStatus>([&](auto done) { gateway().GetStatus(std::move(done)); });
    if (!status.ok()) return tables;
    for (const GridStatus::Table& table : status->tables) tables.push_back(table.name);
    return tables;
  }

  std::vector<std::string> Columns(const std::string& table) override {
    std::vector<std::string> columns;
    const auto schema =
        Ask<SchemaPtr>([&](auto done) { gateway().Describe(table, std::move(done)); });
    if (!schema.ok()) return columns;
    for (size_t i = kFirstUserColumn; i < (*schema)->columns.size(); ++i) {
      columns.push_back((*schema)->columns[i].name);
    }
    return columns;
  }

 private:
  // For all the questions of one key press.
  static constexpr Duration kPatience = std::chrono::seconds(3);

  GatewayApi& gateway() { return client_.gateway(); }

  template <typename T, typename Call>
  absl::StatusOr<T> Ask(const Call& call) {
    std::optional<absl::StatusOr<T>> answer;
    const Lifetime waiting;
    call(waiting.Guard([&](absl::StatusOr<T> result) {
      answer = std::move(result);
      client_.Stop();
    }));
    RunUntil(client_, [&] { return answer.has_value() || client_.executor().Now() > deadline_; });
    return std::move(answer).value_or(DeadlineExceeded("the server does not answer"));
  }

  client::Client& client_;
  Time deadline_;
};

// The line's one word in lower case, as in "quit;".
std::string LoneWord(const std::string& line) {
  std::string word = absl::AsciiStrToLower(absl::StripAsciiWhitespace(line));
  if (word.ends_with(';')) word.pop_back();
  return word;
}

class Shell {
 public:
  Shell(client::Client& client, ShellSignals& signals, Output& output, const ShellOptions& options)
      : client_(client),
        signals_(signals),
        output_(output),
        options_(options),
        runner_(client, options.format, output, options.parameters,
                [&signals] { return signals.Interrupted(); }),
        history_(options.history_path),
        editor_(signals, history_, [this](std::string_view before, std::string_view after) {
          ServerNames names(client_);
          return CompleteAt(typed_ + std::string(before), after, names);
        }) {}

  absl::Status Run() {
    PrintToStderr(kHelp);
    for (std::string line; !signals_.ending();) {
      const LineEditor::Outcome outcome =
          editor_.Read(typed_.empty() ? "livegrid> " : "     ...> ", line);
      if (outcome == LineEditor::Outcome::kEnd) break;
      if (outcome == LineEditor::Outcome::kInterrupted) {
        typed_.clear();
        continue;
      }
      const std::string word = typed_.empty() ? LoneWord(line) : "";
      if (word == "quit" || word == "exit" || word == "\\q") break;
      if (word == "help" || word == "\\?") {
        PrintToStderr(kHelp);
      } else {
        LG_RETURN_IF_ERROR(Take(line));
      }
    }
    return absl::OkStatus();
  }

 private:
  // Runs what has been typed once it ends in a semicolon. Only a failure of the output is an error.
  absl::Status Take(const std::string& line) {
    typed_ += line;
    const std::vector<ScriptStatement> statements = SplitScript(typed_);
    if (!statements.empty() && !statements.back().closed) return absl::OkStatus();
    history_.Add(typed_);
    for (const ScriptStatement& statement : statements) {
      const bool subscribes = sql::Lexer(statement.text).Next().Is("subscribe");
      if (!(subscribes ? Follow(statement) : RunOnce(statement))) break;
    }
    typed_.clear();
    return output_.Flush();
  }

  // Both say whether the statements after this one should run.
  bool RunOnce(const ScriptStatement& statement) {
    const absl::StatusOr<StatementOutcome> outcome = runner_.Run(statement);
    if (!outcome.ok()) {
      if (signals_.Interrupted()) PrintToStderr("\n");  // After the terminal's "^C".
      if (output_.Flush().ok()) PrintError(Message(outcome.status()));
      return false;
    }
    const std::string rows = Counted(outcome->rows, "row");
    PrintToStderr(outcome->returns_rows ? fmt::format("({})\n", rows)
                  : outcome->rows > 0   ? fmt::format("ok, {} written\n", rows)
                                        : "ok\n");
    return !signals_.Interrupted();
  }

  bool Follow(const ScriptStatement& statement) {
    Following following(client_, output_, {{.text = std::string(statement.text)}},
                        {.format = options_.format,
                         .subscription = {.parameters = options_.parameters},
                         .footer = "q or Ctrl-C goes back to the prompt"});
    const absl::Status status = following.Run([this] { return signals_.Interrupted(); });
    if (!status.ok() || following.failed()) return false;
    if (options_.format == Format::kTable && CanDrawInPlace(output_)) {
      following.PrintLastView();
    } else {
      PrintToStderr("\n");
    }
    return !signals_.Interrupted();
  }

  client::Client& client_;
  ShellSignals& signals_;
  Output& output_;
  const ShellOptions& options_;
  StatementRunner runner_;
  TypedHistory history_;
  LineEditor editor_;
  std::string typed_;  // The earlier lines of an unfinished statement.
};

}  // namespace

absl::Status RunShell(client::Client& client, ShellSignals& signals, Output& output,
                      const ShellOptions& options) {
  return Shell(client, signals, output, options).Run();
}

}  // namespace livegrid::cli
