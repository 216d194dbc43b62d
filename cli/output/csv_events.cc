#include "cli/output/csv_events.h"

#include <algorithm>

namespace livegrid::cli {

void CsvEvents::OnStarted(const ResultLayout& layout) {
  LiveCopy::OnStarted(layout);
  shown_ = ShownColumns(layout);
  std::vector<ColumnSpec> columns = shown_.specs();
  std::string name = "op";
  while (std::ranges::any_of(columns, [&](auto& column) { return SameName(column.name, name); })) {
    name.insert(0, 1, '_');
  }
  columns.insert(columns.begin(), {name, kStringType});
  printer_ = RowPrinter::Make(Format::kCsv, columns, output_);
  views_.resize(columns.size());
  cells_.clear();
  for (const ColumnView& view : views_) cells_.push_back({.column = &view});
}

void CsvEvents::OnRow(const RowEvent& event) {
  if (!event.is_remove()) LiveCopy::OnRow(event);
  if (const std::optional<size_t> row = RowOf(event)) Print(event.operation(), *row);
  if (event.is_remove()) LiveCopy::OnRow(event);
}

void CsvEvents::OnReset(const absl::Status& reason) {
  for (size_t row = 0; row < size(); ++row) Print("remove", row);
  LiveCopy::OnReset(reason);
}

void CsvEvents::Print(std::string_view operation, size_t row) {
  operation_.Clear();
  operation_.AppendText(operation);
  views_[0] = operation_.view();
  for (size_t i = 1; i < views_.size(); ++i) views_[i] = shown_.ColumnOf(*this, i - 1).At(row);
  printer_->Print(cells_);
}

}  // namespace livegrid::cli
