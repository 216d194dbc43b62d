#include "cli/commands/statement_runner.h"

#include "cli/commands/waiting.h"
#include "cli/output/row_printer.h"
#include "client/cpp/session.h"

namespace livegrid::cli {
namespace {

// Prints the rows of a `once` subscription as they arrive, which is in the query's order.
class OneShotPrinter final : public client::Subscriber {
 public:
  OneShotPrinter(Format format, Output& output) : format_(format), output_(output) {}

  bool ended() const { return result_.has_value(); }
  void End(const absl::Status& result) {
    if (!ended()) result_ = result;
  }

  // Only once it has ended.
  absl::StatusOr<StatementOutcome> Finish() {
    if (printer_ != nullptr && (result_->ok() || rows_ > 0)) printer_->End();
    LG_RETURN_IF_ERROR(output_.Flush());
    LG_RETURN_IF_ERROR(*result_);
    return StatementOutcome{.returns_rows = true, .rows = rows_};
  }

  void OnStarted(const ResultLayout& layout) override {
    row_.resize(layout.columns.size() - layout.unselected);
    std::vector<ColumnSpec> columns;
    columns.reserve(row_.size());
    for (size_t i = 0; i < row_.size(); ++i) {
      columns.push_back({layout.columns[i].name, layout.columns[i].type});
    }
    printer_ = RowPrinter::Make(format_, columns, output_);
  }

  void OnRow(const RowEvent& event) override {
    if (ended()) return;
    for (size_t i = 0; i < row_.size(); ++i) row_[i] = event.column(i);
    printer_->Print(row_);
    ++rows_;
  }

  void OnLive() override { End(absl::OkStatus()); }
  void OnError(const absl::Status& reason) override { End(reason); }
  void OnReset(const absl::Status& reason) override {
    // Printed rows cannot be taken back.
    if (rows_ > 0) End(Aborted("the result is incomplete: {}", Message(reason)));
  }

 private:
  Format format_;
  Output& output_;
  std::unique_ptr<RowPrinter> printer_;
  std::vector<Cell> row_;
  uint64_t rows_ = 0;
  std::optional<absl::Status> result_;
};

}  // namespace

StatementRunner::StatementRunner(client::Client& client, Format format, Output& output,
                                 std::vector<Value> parameters, std::function<bool()> interrupted)
    : client_(client),
      format_(format),
      output_(output),
      parameters_(std::move(parameters)),
      interrupted_(std::move(interrupted)) {}

absl::StatusOr<StatementOutcome> StatementRunner::Run(const ScriptStatement& statement) {
  return statement.is_query ? RunQuery(statement.text) : RunCall(statement.text);
}

absl::StatusOr<StatementOutcome> StatementRunner::RunQuery(std::string_view query) {
  OneShotPrinter printer(format_, output_);
  client::Session session(client_.executor(), client_.gateway(), [&] {
    if (const absl::Status flushed = output_.Flush(); !flushed.ok()) printer.End(flushed);
    if (printer.ended()) client_.Stop();
  });
  session.Subscribe(std::string(query), printer, {.once = true, .parameters = parameters_});
  RunUntil(client_, [&] { return printer.ended() || interrupted_(); });
  printer.End(Aborted("the query was interrupted"));
  return printer.Finish();
}

absl::StatusOr<StatementOutcome> StatementRunner::RunCall(std::string_view statement) {
  if (!caller_.has_value()) caller_.emplace(client_.executor(), client_.gateway());
  std::optional<SqlResponse> response;
  caller_->Sql(std::string(statement), parameters_, [&](SqlResponse answer) {
    response = std::move(answer);
    client_.Stop();
  });
  RunUntil(client_, [&] { return response.has_value() || interrupted_(); });
  if (!response.has_value()) {
    caller_.reset();  // Which ends its retries.
    return OutcomeUnknown("interrupted; the statement may or may not be applied");
  }

  LG_RETURN_IF_ERROR(response->error);
  StatementOutcome outcome;
  for (const StatementResult& result : response->results) {
    outcome.returns_rows = !result.columns.empty();
    outcome.rows += outcome.returns_rows ? result.rows.size() : result.rows_written;
    if (outcome.returns_rows) PrintRows(format_, result.columns, result.rows, output_);
  }
  LG_RETURN_IF_ERROR(output_.Flush());
  return outcome;
}

}  // namespace livegrid::cli
