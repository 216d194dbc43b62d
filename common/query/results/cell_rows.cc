#include "common/query/results/cell_rows.h"

namespace livegrid::results {

CellRows::CellRows(std::span<const DataType> types, MemoryMeter& meter)
    : words_(Metered<uint64_t>(meter)),
      stride_(static_cast<uint32_t>((types.size() + 63) / 64)),
      cells_(Metered<Cell>(meter)) {
  for (const DataType type : types) {
    cells_.push_back({stride_, type.is_text()});
    stride_ += type.width();
  }
}

CellRows::~CellRows() {
  for (uint32_t row = 0; long_texts_ != 0; ++row) ClearRow(row);
}

void CellRows::RemoveRow(uint32_t row) {
  ClearRow(row);
  const size_t left = words_.size() - stride_;
  uint64_t* words = WordsOf(row);
  for (uint32_t i = 0; i < stride_; ++i) words[i] = words_[left + i];
  words_.resize(left);
  ShrinkIfSparse(words_);
}

void CellRows::ClearRow(uint32_t row) {
  if (long_texts_ == 0) return;
  for (const Cell& cell : cells_) {
    if (cell.is_text) ForgetText(WordsOf(row)[cell.word]);
  }
}

void CellRows::Set(uint32_t row, size_t column, const ColumnView& source, size_t source_row) {
  uint64_t& nulls = WordsOf(row)[column / 64];
  const uint64_t bit = uint64_t{1} << (column % 64);
  nulls = source.IsNull(source_row) ? nulls | bit : nulls & ~bit;

  uint64_t* cell = WordsOf(row) + cells_[column].word;
  if (source.type.is_decimal()) {
    cell[0] = source.words[2 * source_row];
    cell[1] = source.words[(2 * source_row) + 1];
    return;
  }
  if (source.type.is_text()) ForgetText(*cell);
  *cell = source.words[source_row];
  if (!source.type.is_text() || !IsLongText(*cell)) return;
  words_.get_allocator().meter().Charge(sizeof(MeteredString));
  *cell = kLongText | reinterpret_cast<uintptr_t>(
                          new MeteredString(source.Text(source_row), words_.get_allocator()));
  ++long_texts_;
}

void CellRows::ForgetText(uint64_t& word) {
  if (!IsLongText(word)) return;
  words_.get_allocator().meter().Refund(sizeof(MeteredString));
  delete TextAt(word);
  word = 0;
  --long_texts_;
}

}  // namespace livegrid::results
