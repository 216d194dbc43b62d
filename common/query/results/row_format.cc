#include "common/query/results/row_format.h"

#include <algorithm>
#include <numeric>

namespace livegrid::results {

RowFormat::RowFormat(std::vector<DataType> types, std::span<const SortKey> order,
                     std::span<const uint32_t> key, std::span<const uint32_t> selected)
    : key_begin_(static_cast<uint32_t>(order.size())),
      key_end_(static_cast<uint32_t>(order.size() + key.size())),
      types_(std::move(types)),
      fields_(key.begin(), key.end()) {
  std::vector<uint8_t> stored(types_.size());
  const auto store = [&](uint32_t column, CellOrder cell_order) {
    cells_.push_back({column, cell_order, std::exchange(stored[column], 1) != 0});
  };
  for (const SortKey& term : order) store(term.column, {term.descending, term.nulls_first});
  for (const uint32_t column : key) store(column, {});
  for (const uint32_t column : selected) {
    if (stored[column] == 0) store(column, {});
    fields_.push_back(column);
  }
  std::vector<uint32_t> shown(types_.size());
  for (const uint32_t column : fields_) most_shown_ = std::max(most_shown_, ++shown[column]);
}

RowFormat RowFormat::Plain(std::vector<DataType> types) {
  std::vector<uint32_t> all(types.size());
  std::iota(all.begin(), all.end(), 0);
  return {std::move(types), {}, {}, all};
}

void RowFormat::Decode(std::string_view bytes, std::span<Column> columns) const {
  for (const auto& [column, order, repeated] : cells_) {
    if (!repeated && MoveShortCell(bytes, order.descending, columns[column])) continue;
    const std::string_view cell = TakeCell(bytes, columns[column].type(), order.descending);
    if (!repeated) AppendCell(cell, order.descending, columns[column]);
  }
}

// A key column that is also selected counts once, so that `*` fits for every row of a table.
absl::Status RowFormat::CheckExactSize(std::span<const ColumnView> columns, size_t row) const {
  const auto key = fields().first(key_end_ - key_begin_);
  const auto selected = fields().subspan(key.size());
  size_t bytes = 0;
  for (const uint32_t column : selected) bytes += columns[column].CellBytes(row);
  for (const uint32_t column : key) {
    if (std::ranges::count(selected, column) == 0) bytes += columns[column].CellBytes(row);
  }
  if (bytes <= limits::kResultRowBytes) return absl::OkStatus();
  return LimitExceeded("a row of the result has {} bytes, over the limit of {} KiB", bytes,
                       limits::kResultRowBytes / limits::kKiB);
}

}  // namespace livegrid::results
