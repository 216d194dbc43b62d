#pragma once

#include <memory>
#include <string_view>
#include <vector>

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
  void Print(std::string_view operation, size_t row);

  Output& output_;
  ShownColumns shown_;
  std::unique_ptr<RowPrinter> printer_;

  // The line being printed: the operation, then the shown columns.
  Column operation_{kStringType};
  std::vector<ColumnView> views_;
  std::vector<Cell> cells_;  // The first and only one of each view.
};

}  // namespace livegrid::cli
