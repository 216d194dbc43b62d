#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "common/base/limits.h"
#include "common/base/status.h"
#include "common/data/column.h"
#include "common/data/delta_frame.h"
#include "common/query/results/cell_codec.h"

namespace livegrid::results {

// Borrows a row's bytes: its ORDER BY values, its key, and then its other columns.
struct EncodedRow {
  std::string_view bytes;
  uint32_t key_begin = 0;
  uint32_t key_end = 0;

  // Unique within a result, and in the result's order.
  std::string_view sort_key() const { return {bytes.data(), key_end}; }
  std::string_view key() const { return {bytes.data() + key_begin, key_end - key_begin}; }
};

// How rows of some columns become EncodedRows, and which of the columns a reader is shown.
class RowFormat {
 public:
  struct Cell {
    uint32_t column = 0;
    CellOrder order;
    bool repeated = false;  // An earlier cell holds the same column.
  };

  // The numbers in `order`, `key` and `selected` are places in `types`. A reader is shown the key
  // and then the selected columns.
  RowFormat(std::vector<DataType> types, std::span<const SortKey> order,
            std::span<const uint32_t> key, std::span<const uint32_t> selected);
  // Without order or key, and showing each column once.
  static RowFormat Plain(std::vector<DataType> types);

  std::span<const DataType> types() const { return types_; }
  std::span<const Cell> cells() const { return cells_; }
  // The column behind each field that is shown.
  std::span<const uint32_t> fields() const { return fields_; }

  // Replaces what `out` holds with the row as far as the end of its key.
  EncodedRow EncodeSortKey(std::span<const ColumnView> columns, size_t row, CellWriter& out) const {
    out.Clear();
    Put(0, key_begin_, columns, row, out);
    const uint32_t key_begin = out.size();
    Put(key_begin_, key_end_, columns, row, out);
    return {out.bytes(), key_begin, out.size()};
  }
  // Completes the row that EncodeSortKey began in `out`.
  EncodedRow EncodeRest(EncodedRow begun, std::span<const ColumnView> columns, size_t row,
                        CellWriter& out) const {
    Put(key_end_, cells_.size(), columns, row, out);
    begun.bytes = out.bytes();
    return begun;
  }
  EncodedRow Encode(std::span<const ColumnView> columns, size_t row, CellWriter& out) const {
    return EncodeRest(EncodeSortKey(columns, row, out), columns, row, out);
  }
  // Appends the row to `columns`, which have types(). A word may be read from any of its bytes.
  void Decode(std::string_view bytes, std::span<Column> columns) const;

  // At least what a row's fields occupy in columns, if its encoding or its long text has `bytes`.
  size_t ShownBytesBound(size_t bytes) const {
    return (bytes + (sizeof(Int128) * cells_.size())) * most_shown_;
  }
  // An error if the row is too large to be sent. The second is for one whose encoding is `bytes`.
  absl::Status CheckSize(std::span<const ColumnView> columns, size_t row) const {
    size_t bytes = 0;
    for (const ColumnView& column : columns) bytes += column.CellBytes(row);
    return CheckSize(bytes, columns, row);
  }
  absl::Status CheckSize(std::string_view bytes, std::span<const ColumnView> columns,
                         size_t row) const {
    return CheckSize(bytes.size(), columns, row);
  }

 private:
  void Put(size_t first, size_t end, std::span<const ColumnView> columns, size_t row,
           CellWriter& out) const {
    const Cell* cells = cells_.data();
    for (size_t i = first; i < end; ++i) out.Put(columns[cells[i].column], row, cells[i].order);
  }
  absl::Status CheckSize(size_t bytes, std::span<const ColumnView> columns, size_t row) const {
    if (ShownBytesBound(bytes) <= limits::kResultRowBytes) [[likely]] {
      return absl::OkStatus();
    }
    return CheckExactSize(columns, row);
  }
  absl::Status CheckExactSize(std::span<const ColumnView> columns, size_t row) const;

  uint32_t key_begin_ = 0;  // Among the cells.
  uint32_t key_end_ = 0;
  uint32_t most_shown_ = 1;  // The most fields that show one column.
  absl::InlinedVector<Cell, 8> cells_;
  std::vector<DataType> types_;
  std::vector<uint32_t> fields_;
};

}  // namespace livegrid::results
