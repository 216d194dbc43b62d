#include "processor/host/row_set.h"

#include <utility>

namespace livegrid::processor {

RowSet::Key::Key(std::span<const Cell> values) : cells(values) {
  for (const Cell& cell : cells) hash = HashCell(*cell.column, cell.index, hash);
}

bool RowSet::SlotEqual::operator()(Slot slot, const Key& key) const {
  for (size_t i = 0; i < key.cells.size(); ++i) {
    const Cell& cell = key.cells[i];
    if (!SameCell(rows->columns_[rows->key_[i]].view(), slot, *cell.column, cell.index)) {
      return false;
    }
  }
  return true;
}

RowSet::RowSet(std::span<const DataType> types, std::vector<uint32_t> key)
    : columns_(types.begin(), types.end()), key_(std::move(key)) {}

Slot RowSet::Find(const Key& key) const {
  const auto found = index_.find(key);
  return found == index_.end() ? kNoSlot : *found;
}

Slot RowSet::PrefetchRow(const Key& key) const {
  const auto found = index_.find(Likely{key.hash});
  if (found == index_.end()) return kNoSlot;
  for (const Column& column : columns_) {
    __builtin_prefetch(column.view().words + (size_t{*found} * column.type().width()));
  }
  return *found;
}

Slot RowSet::Add(const Key& key, std::span<const Cell> row) {
  Slot slot = slots();
  if (free_.empty()) {
    hashes_.push_back(key.hash);
    for (size_t i = 0; i < row.size(); ++i) columns_[i].Append(*row[i].column, row[i].index);
  } else {
    slot = free_.back();
    free_.pop_back();
    hashes_[slot] = key.hash;
    for (size_t i = 0; i < row.size(); ++i) Set(slot, i, row[i]);
  }
  index_.insert(slot);
  return slot;
}

void RowSet::Erase(Slot slot) {
  index_.erase(slot);
  free_.push_back(slot);
}

}  // namespace livegrid::processor
