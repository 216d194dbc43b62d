#include <absl/strings/ascii.h>

#include "cli/commands/client_flags.h"
#include "cli/commands/commands.h"
#include "cli/commands/script_buffer.h"
#include "cli/commands/statement_runner.h"
#include "cli/output/terminal_text.h"
#include "cli/process/exit.h"
#include "cli/process/input.h"

namespace livegrid::cli {
namespace {

constexpr size_t kReadBytes = 256 * limits::kKiB;

bool AsksToLeave(const std::string& line) {
  const std::string word = absl::AsciiStrToLower(absl::StripAsciiWhitespace(line));
  return word == "quit" || word == "quit;" || word == "exit" || word == "exit;" || word == "\\q";
}

class SqlCommand final : public Command {
 public:
  Help help() const override {
    return {"sql", "Run SQL statements",
            "  livegrid sql \"create table orders (id int64 primary key, volume int64)\"\n"
            "  livegrid sql --format csv \"select * from orders\" > orders.csv\n"
            "  livegrid sql < script.sql"};
  }

  void Declare(FlagSet& flags) override {
    flags.Positional("STATEMENTS", statements_,
                     "separated by semicolons; without them, standard input is read, with a "
                     "prompt on a terminal");
    flags_.Declare(flags);
  }

  int Run() override {
    auto client = client::Client::Connect(flags_.options);
    if (!client.ok()) return FailToConnect(help().name, client.status());
    client_ = *std::move(client);
    return Finish(statements_ == "-" ? RunInput() : RunArgument());
  }

 private:
  absl::Status RunArgument() {
    const std::vector<ScriptStatement> statements = SplitScript(statements_);
    return RunScript(statements, /*name_lines=*/statements.size() > 1);
  }

  absl::Status RunInput() {
    LG_ASSIGN_OR_RETURN(Input input, Input::Open("-"));
    const bool prompts = input.is_terminal();
    if (prompts) PrintToStderr("End each statement with a semicolon. Ctrl-D or `quit` leaves.\n");
    ScriptBuffer script;
    for (bool at_end = false; !at_end;) {
      if (prompts) PrintToStderr(script.unfinished() ? "     ...> " : "livegrid> ");
      std::string text;
      LG_ASSIGN_OR_RETURN(const size_t count, input.Read(kReadBytes, text));
      at_end = count == 0;
      if (prompts && at_end) PrintToStderr("\n");
      if (prompts && (at_end || (!script.unfinished() && AsksToLeave(text)))) break;
      LG_ASSIGN_OR_RETURN(const auto statements, script.Append(text, at_end));
      LG_RETURN_IF_ERROR(prompts ? RunTyped(statements)
                                 : RunScript(statements, /*name_lines=*/true));
    }
    return absl::OkStatus();
  }

  absl::Status RunScript(const std::vector<ScriptStatement>& statements, bool name_lines) {
    for (const ScriptStatement& statement : statements) {
      const absl::Status status = RunOne(statement).status();
      // The statements after one whose reader has left still have to run.
      if (status.ok() || IsReaderGone(status)) continue;
      if (!name_lines) return status;
      return WithContext(fmt::format("statement at line {}", statement.line), status);
    }
    return absl::OkStatus();
  }

  // Only a failure of the output ends the prompt.
  absl::Status RunTyped(const std::vector<ScriptStatement>& statements) {
    for (const ScriptStatement& statement : statements) {
      const absl::StatusOr<StatementOutcome> outcome = RunOne(statement);
      LG_RETURN_IF_ERROR(output_.Flush());
      if (!outcome.ok()) {
        PrintError(Message(outcome.status()));
        break;
      }
      const std::string rows = Counted(outcome->rows, "row");
      PrintToStderr(outcome->returns_rows ? fmt::format("({})\n", rows)
                    : outcome->rows > 0   ? fmt::format("ok, {} written\n", rows)
                                          : "ok\n");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<StatementOutcome> RunOne(const ScriptStatement& statement) {
    return RunStatement(*client_, statement, flags_.FormatFor(output_), output_);
  }

  std::string statements_ = "-";
  ClientFlags flags_;
  Output output_;
  std::unique_ptr<client::Client> client_;
};

}  // namespace

std::unique_ptr<Command> MakeSqlCommand() { return std::make_unique<SqlCommand>(); }

}  // namespace livegrid::cli
