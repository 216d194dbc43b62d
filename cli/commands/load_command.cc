#include "cli/commands/client_flags.h"
#include "cli/commands/commands.h"
#include "cli/load/load_flags.h"
#include "cli/load/load_plan.h"
#include "cli/load/loader.h"
#include "cli/load/table_changes.h"
#include "cli/output/row_printer.h"
#include "cli/output/screen.h"
#include "cli/process/exit.h"
#include "cli/process/signals.h"

namespace livegrid::cli {
namespace {

// How long an interrupted load waits for the answers to what it has sent.
constexpr auto kLastWait = std::chrono::seconds(2);

class LoadCommand final : public Command {
 public:
  Help help() const override {
    return {"load", "Write the rows of a CSV, TSV, JSON or JSON Lines file to a table",
            "  livegrid load orders orders.csv --create --key id\n"
            "  feed | livegrid load orders - --op-column action --op deleted=remove\n"
            "  livegrid load orders monday.jsonl.xz --replay-by time --speed 60"};
  }

  void Declare(FlagSet& flags) override {
    flags.Positional("TABLE", request_.table, "an existing table, unless --create").required = true;
    flags
        .Positional(
            "FILE", request_.reading.path,
            "may be gzip or xz; its extension or content gives the format; - is standard input")
        .required = true;
    DeclareLoadFlags(flags, request_);
    flags_.Declare(flags, "also print the counts to standard output, in this format");
  }

  int Run() override {
    if (const absl::Status usage = CheckLoadFlags(request_); !usage.ok()) {
      return FailUsage(help().name, Message(usage));
    }
    absl::StatusOr<Input> input = Input::Open(request_.reading.path);
    if (!input.ok()) return Finish(input.status());
    const StopSignal stop;
    const auto client = client::Client::Connect(flags_.options);
    if (!client.ok()) return FailToConnect(help().name, client.status());
    const bool show_progress = CanDrawInPlace(Output(STDERR_FILENO)) && !input->is_terminal();
    absl::StatusOr<LoadPlan> plan = PlanLoad(**client, request_, *std::move(input), stop);
    if (!plan.ok()) return Finish(plan.status());

    const std::string table = plan->table->name;
    const std::string input_name = plan->input.name();
    LoadReport report(table, input_name, plan->input.size(), show_progress);
    const absl::Status status = Load(**client, *plan, stop, report);
    const LoadReport::Totals totals = report.End();
    if (!status.ok()) PrintError(Message(WithContext(input_name, status)));
    const int printed = Finish(PrintTotals(table, totals));
    return status.ok() && totals.failed == 0 ? printed : kExitFailed;
  }

 private:
  // This thread parses, while the client's own thread sends and hears the answers.
  absl::Status Load(client::Client& client, LoadPlan& plan, const StopSignal& stop,
                    LoadReport& report) const {
    const auto send = [&](LineBatch batch) -> absl::Status {
      // Ctrl-C also ends the writer of a pipe, whose last line may then be cut short.
      if (stop.WaitFor(Duration::zero())) report.Interrupt();
      LG_RETURN_IF_ERROR(report.status());
      return client.Send(std::move(batch.bytes), [&report, lines = std::move(batch.lines)](
                                                     const absl::StatusOr<WriteOutcome>& outcome) {
        report.Answered(lines, outcome);
      });
    };
    const Note note = [&report](const std::string& text) { report.Note(text); };
    const auto add_columns = [&](std::span<const ColumnSpec> columns) {
      return AddColumns(client, *plan.table, columns, note);
    };
    if (!plan.surveyed) plan.reading.note = note;
    Loader loader(plan.input, plan.reading, BatchEncoder(plan.table, plan.encoding, plan.spelling),
                  request_.pace, report, {send, add_columns});
    client.writer().WatchOutages([&report](const absl::Status& cause) { report.Outage(cause); });
    Executor& loop = client.executor();
    Trigger give_up(loop, [&] { client.writer().GiveUp(Aborted("interrupted")); });
    const auto interrupt = [&] {
      report.Interrupt();
      give_up.PullAt(loop.Now() + kLastWait);
    };
    const StopWatcher watcher(stop, [&] { loop.Post(interrupt); }, Aborted("interrupted"));
    client.Start();
    const absl::Status read = loader.Run();
    client.Flush();
    client.Stop();
    return report.status().ok() ? read : report.status();
  }

  absl::Status PrintTotals(const std::string& table, const LoadReport::Totals& totals) const {
    PrintToStderr(fmt::format(
        "loaded {} into {} in {:.2f} s{}\n", Counted(totals.committed, "row"), Printable(table),
        totals.seconds,
        totals.failed == 0 ? "" : fmt::format("; {} failed", Counted(totals.failed, "line"))));
    if (!flags_.format) return absl::OkStatus();
    const std::vector<ColumnSpec> columns = {
        {"table", kStringType}, {"rows", kInt64Type}, {"failed", kInt64Type}};
    const std::vector<std::vector<Value>> rows = {
        {table, static_cast<int64_t>(totals.committed), static_cast<int64_t>(totals.failed)}};
    Output output;
    PrintRows(*flags_.format, columns, rows, output);
    return output.Flush();
  }

  LoadRequest request_;
  ClientFlags flags_;
};

}  // namespace

std::unique_ptr<Command> MakeLoadCommand() { return std::make_unique<LoadCommand>(); }

}  // namespace livegrid::cli
