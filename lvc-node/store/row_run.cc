#include "lvc-node/store/row_run.h"

#include <utility>

namespace livegrid::node {
namespace {

void AppendWords(const uint64_t* words, size_t count, Column& out) {
  if (count == 0) return;
  out.AppendAll({.words = words, .size = static_cast<uint32_t>(count), .type = out.type()});
}

}  // namespace

void RowRun::Keep(std::span<const uint32_t> places) {
  size_ = 0;
  for (const uint32_t place : places) Add(chunks_[place], rows_[place]);
}

void RowRun::Gather(size_t column, Column& out) const {
  std::array<uint64_t, kMost> cells;
  size_t i = 0;
  for (; i < size_; ++i) {
    const uint64_t* words = chunks_[i][column].plain_words();
    if (words == nullptr) break;
    cells[i] = words[rows_[i]];
  }
  AppendWords(cells.data(), i, out);
  for (; i < size_; ++i) out.Append(chunks_[i][column].view(), rows_[i]);
}

RowRun::Mask RowRun::Exchange(size_t column, const ColumnView& values,
                              std::span<const uint32_t> value_rows, Column& olds) const {
  std::array<uint64_t, kMost> cells;
  Mask changed = 0;
  size_t i = 0;
  for (const size_t plain = values.is_plain() ? size_ : 0; i < plain; ++i) {
    uint64_t* words = chunks_[i][column].plain_words();
    if (words == nullptr) break;
    const uint64_t value = values.words[value_rows[i]];
    cells[i] = std::exchange(words[rows_[i]], value);
    changed |= static_cast<Mask>(cells[i] != value) << i;
  }
  AppendWords(cells.data(), i, olds);
  for (; i < size_; ++i) {
    Column& held = chunks_[i][column];
    olds.Append(held.view(), rows_[i]);
    if (SameCell(held.view(), rows_[i], values, value_rows[i])) continue;
    held.Set(rows_[i], values, value_rows[i]);
    changed |= Mask{1} << i;
  }
  return changed;
}

}  // namespace livegrid::node
