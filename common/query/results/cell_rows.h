#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include "common/data/column.h"
#include "common/query/results/memory_meter.h"

namespace livegrid::results {

// Some cells for each group of a table, numbered as the groups are. A row's words lie together and
// are those of a column, so a cell comes and goes without being encoded. Long text has a block of
// its own.
class CellRows {
 public:
  CellRows(std::span<const DataType> types, MemoryMeter& meter);
  CellRows(const CellRows&) = delete;
  CellRows& operator=(const CellRows&) = delete;
  ~CellRows();

  // Its cells are zero or empty.
  void AddRow() {
    for (uint32_t i = 0; i < stride_; ++i) words_.push_back(0);
  }
  // The last row takes the number.
  void RemoveRow(uint32_t row);
  // Gives back the row's long text.
  void ClearRow(uint32_t row);
  void Prefetch(uint32_t row) const { __builtin_prefetch(WordsOf(row)); }

  void Set(uint32_t row, size_t column, const ColumnView& source, size_t source_row);
  bool Equals(uint32_t row, size_t column, const ColumnView& other, size_t other_row) const {
    const uint64_t* cell = WordsOf(row) + cells_[column].word;
    if (IsNull(row, column) != other.IsNull(other_row)) return false;
    if (other.type.is_decimal()) {
      return cell[0] == other.words[2 * other_row] && cell[1] == other.words[(2 * other_row) + 1];
    }
    if (other.type.is_text() && IsLongText(*cell)) return LongText(*cell) == other.Text(other_row);
    return *cell == other.words[other_row];
  }
  // Returns the size of the cell's long text, if it has one.
  size_t AppendTo(uint32_t row, size_t column, Column& out) const {
    const uint64_t* cell = WordsOf(row) + cells_[column].word;
    if (IsNull(row, column)) {
      out.AppendNull();
    } else if (out.type().is_text() && IsLongText(*cell)) {
      out.AppendText(LongText(*cell));
      return LongText(*cell).size();
    } else {
      out.Append({.words = cell, .size = 1, .type = out.type()}, 0);
    }
    return 0;
  }

 private:
  struct Cell {
    uint32_t word = 0;  // In a row, which starts with a bit for each cell that is NULL.
    bool is_text = false;
  };

  // The word of a long text is the top bit and the address of this.
  static constexpr uint64_t kLongText = uint64_t{1} << 63;
  static MeteredString* TextAt(uint64_t word) {
    return std::bit_cast<MeteredString*>(word ^ kLongText);
  }
  static std::string_view LongText(uint64_t word) { return *TextAt(word); }

  const uint64_t* WordsOf(uint32_t row) const { return words_.data() + (size_t{row} * stride_); }
  uint64_t* WordsOf(uint32_t row) { return words_.data() + (size_t{row} * stride_); }
  bool IsNull(uint32_t row, size_t column) const {
    return ((WordsOf(row)[column / 64] >> (column % 64)) & 1) != 0;
  }
  void ForgetText(uint64_t& word);

  MeteredVector<uint64_t> words_;
  uint32_t stride_ = 0;
  size_t long_texts_ = 0;
  MeteredVector<Cell> cells_;
};

}  // namespace livegrid::results
