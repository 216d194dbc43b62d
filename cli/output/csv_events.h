#pragma once

#include <memory>
#include <string>

#include "cli/output/row_printer.h"
#include "cli/output/shown_columns.h"
#include "client/cpp/live_copy.h"

namespace livegrid::cli {

// Prints a subscription as CSV that `load --op-column` can replay: the operation, then the whole
// row. An empty field cannot mean "unchanged", so this keeps a copy; a reset removes all its rows.
class CsvEvents final : public client::LiveCopy {
 public:
  explicit CsvEvents(Output& output) : output_(output) {}

  void OnStarted(const ResultLayout& layout) override;
  void OnRow(const RowEvent& event) override;
  void OnReset(const absl::Status& reason) override;

 private:
  void Print(std::string operation, size_t row);

  Output& output_;
  ShownColumns shown_;
  std::unique_ptr<RowPrinter> printer_;
};

}  // namespace livegrid::cli
