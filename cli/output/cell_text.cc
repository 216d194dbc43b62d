#include "cli/output/cell_text.h"

#include <array>
#include <charconv>

#include "common/data/number_text.h"
#include "common/data/value_text.h"

namespace livegrid::cli {

void AppendCellNumber(const Cell& cell, std::string& out) {
  const ColumnView& column = *cell.column;
  const size_t row = cell.index;
  std::array<char, kNumberTextBytes> text;
  const char* end = nullptr;
  if (column.type.kind == TypeKind::kInt64) {
    end = std::to_chars(text.begin(), text.end(), column.Int(row)).ptr;
  } else if (column.type.kind == TypeKind::kDouble) {
    end = WriteDouble(column.Double(row), text.data());
  } else {
    end = WriteDecimal(column.DecimalAt(row), text.data());
  }
  out.append(text.data(), end - text.data());
}

void AppendCellJson(const Cell& cell, std::string& out) {
  const ColumnView& column = *cell.column;
  if (!column.IsNull(cell.index)) {
    if (column.type.is_numeric()) return AppendCellNumber(cell, out);
    if (column.type == kStringType) return AppendJsonString(column.Text(cell.index), out);
  }
  AppendValueJson(cell.Get(), out);
}

}  // namespace livegrid::cli
