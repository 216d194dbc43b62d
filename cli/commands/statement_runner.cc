#include "cli/commands/statement_runner.h"

#include "cli/output/row_printer.h"
#include "client/cpp/session.h"

namespace livegrid::cli {
namespace {

// Runs the client's loop for the length of one `once` subscription.
class OneShotQuery final : public client::Subscriber {
 public:
  OneShotQuery(client::Client& client, Format format, Output& output)
      : client_(client), format_(format), output_(output) {}

  absl::StatusOr<StatementOutcome> Run(std::string_view query) {
    client::Session session(client_.executor(), client_.gateway(), [this] {
      if (const absl::Status flushed = output_.Flush(); !flushed.ok()) End(flushed);
    });
    session.Subscribe(std::string(query), *this, {.once = true});
    client_.Run();
    if (printer_ != nullptr) printer_->End();
    LG_RETURN_IF_ERROR(output_.Flush());
    LG_RETURN_IF_ERROR(*result_);
    return StatementOutcome{.returns_rows = true, .rows = rows_};
  }

  void OnStarted(const ResultLayout& layout) override {
    std::vector<ColumnSpec> columns;
    columns.reserve(layout.columns.size());
    for (const ResultColumn& column : layout.columns) columns.push_back({column.name, column.type});
    printer_ = RowPrinter::Make(format_, columns, output_);
    row_.resize(columns.size());
  }

  void OnRow(const RowEvent& event) override {
    if (result_) return;
    for (size_t i = 0; i < row_.size(); ++i) row_[i] = event.column(i).Get();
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
  void End(const absl::Status& result) {
    if (result_) return;
    result_ = result;
    client_.Stop();
  }

  client::Client& client_;
  Format format_;
  Output& output_;
  std::unique_ptr<RowPrinter> printer_;
  std::vector<Value> row_;
  uint64_t rows_ = 0;
  std::optional<absl::Status> result_;
};

}  // namespace

absl::StatusOr<StatementOutcome> RunStatement(client::Client& client,
                                              const ScriptStatement& statement, Format format,
                                              Output& output) {
  if (statement.is_query) return OneShotQuery(client, format, output).Run(statement.text);

  const SqlResponse response = client.Sql(std::string(statement.text));
  LG_RETURN_IF_ERROR(response.error);
  StatementOutcome outcome;
  for (const StatementResult& result : response.results) {
    outcome.returns_rows = !result.columns.empty();
    outcome.rows += outcome.returns_rows ? result.rows.size() : result.rows_written;
    if (outcome.returns_rows) PrintRows(format, result.columns, result.rows, output);
  }
  LG_RETURN_IF_ERROR(output.Flush());
  return outcome;
}

}  // namespace livegrid::cli
