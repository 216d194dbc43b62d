#include <cstdlib>

#include "cli/commands/client_flags.h"
#include "cli/commands/commands.h"
#include "cli/commands/parameter_flag.h"
#include "cli/commands/script_buffer.h"
#include "cli/commands/statement_runner.h"
#include "cli/process/exit.h"
#include "cli/process/input.h"
#include "cli/shell/line_editor.h"
#include "cli/shell/shell.h"

namespace livegrid::cli {
namespace {

constexpr size_t kReadBytes = 256 * limits::kKiB;
constexpr std::string_view kDefaultHistory = "~/.livegrid_history";

// No shell has expanded a path that comes from the default or from a config file.
std::string WithHome(const std::string& path) {
  if (!path.starts_with("~/")) return path;
  const char* home = std::getenv("HOME");
  return home == nullptr ? "" : home + path.substr(1);
}

absl::Status RunScript(StatementRunner& runner, const std::vector<ScriptStatement>& statements,
                       bool name_lines) {
  for (const ScriptStatement& statement : statements) {
    absl::Status status = runner.Run(statement).status();
    // The statements after one whose reader has left still have to run.
    if (status.ok() || IsReaderGone(status)) continue;
    if (!name_lines) return status;
    return WithContext(fmt::format("statement at line {}", statement.line), status);
  }
  return absl::OkStatus();
}

absl::Status RunInput(StatementRunner& runner) {
  LG_ASSIGN_OR_RETURN(Input input, Input::Open("-"));
  ScriptBuffer script;
  for (bool at_end = false; !at_end;) {
    std::string text;
    LG_ASSIGN_OR_RETURN(const size_t count, input.Read(kReadBytes, text));
    at_end = count == 0;
    LG_ASSIGN_OR_RETURN(const auto statements, script.Append(text, at_end));
    LG_RETURN_IF_ERROR(RunScript(runner, statements, /*name_lines=*/true));
  }
  return absl::OkStatus();
}

class SqlCommand final : public Command {
 public:
  Help help() const override {
    return {"sql", "Run SQL statements",
            "  livegrid sql \"create table orders (id int64 primary key, volume int64)\"\n"
            "  livegrid sql --format csv \"select * from orders\" > orders.csv\n"
            "  livegrid sql --param 7 --param 1200 'insert into orders values ($1, $2)'\n"
            "  livegrid sql < script.sql"};
  }

  void Declare(FlagSet& flags) override {
    flags.Positional("STATEMENTS", statements_,
                     "separated by semicolons; without them, standard input is read, as a shell "
                     "if it is a terminal");
    DeclareParameters(flags, parameters_);
    flags.String("history", history_, "FILE",
                 "where the shell keeps what was typed; '' for nowhere");
    flags_.Declare(flags);
  }

  int Run() override {
    std::optional<ShellSignals> signals;
    if (statements_ == "-" && isatty(STDIN_FILENO) != 0) {
      signals.emplace();
      LineEditor::PrepareProcess();
    }
    const auto client = client::Client::Connect(flags_.options);
    if (!client.ok()) return FailToConnect(help().name, client.status());
    const Format format = flags_.FormatFor(output_);
    if (signals.has_value()) {
      return Finish(
          RunShell(**client, *signals, output_, {format, parameters_, WithHome(history_)}));
    }
    StatementRunner runner(**client, format, output_, parameters_);
    if (statements_ == "-") return Finish(RunInput(runner));
    const std::vector<ScriptStatement> statements = SplitScript(statements_);
    return Finish(RunScript(runner, statements, /*name_lines=*/statements.size() > 1));
  }

 private:
  std::string statements_ = "-";
  std::vector<Value> parameters_;
  std::string history_{kDefaultHistory};
  ClientFlags flags_;
  Output output_;
};

}  // namespace

std::unique_ptr<Command> MakeSqlCommand() { return std::make_unique<SqlCommand>(); }

}  // namespace livegrid::cli
