#include "processor/host/mirror.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <utility>

namespace livegrid::processor {
namespace {

void View(std::span<const Column> columns, std::vector<ColumnView>& views) {
  std::ranges::transform(columns, views.begin(), &Column::view);
}

}  // namespace

Mirror::Mirror(std::span<const DataType> types, std::vector<uint32_t> key)
    : rows_(types, std::move(key)),
      before_(types.begin(), types.end()),
      views_(types.size()),
      before_views_(types.size()) {
  View(rows_.columns(), views_);
  View(before_, before_views_);
}

Mirror::Found Mirror::Find(std::span<const ColumnView> key, uint32_t row) const {
  absl::InlinedVector<Cell, 4> cells;
  for (const ColumnView& column : key) cells.push_back({&column, row});
  const RowSet::Key wanted(cells);
  const Slot slot = rows_.Find(wanted);
  return {slot != kNoSlot && holds_[slot] != 0 ? slot : kNoSlot, wanted.hash};
}

void Mirror::Put(const RowSet::Key& key, std::span<const Cell> row) {
  Slot slot = rows_.Find(key);
  if (slot == kNoSlot) {
    slot = rows_.Add(key, row);
    if (slot == holds_.size()) {
      holds_.push_back(0);
      noted_.push_back(0);
    }
    Note(slot, /*existed=*/false);
  } else {
    Note(slot, /*existed=*/true);
    for (size_t i = 0; i < row.size(); ++i) {
      if (row[i].column != nullptr) rows_.Set(slot, i, row[i]);
    }
  }
  holds_[slot] = 1;
}

void Mirror::Remove(const RowSet::Key& key) {
  const Slot slot = rows_.Find(key);
  if (slot == kNoSlot) return;
  Note(slot, /*existed=*/true);
  holds_[slot] = 0;
  if (!noting_) rows_.Erase(slot);
}

void Mirror::Prefetch(const RowSet::Key& key, int step) const {
  if (step == 0) return rows_.PrefetchIndex(key);
  const Slot slot = rows_.PrefetchRow(key);
  if (slot == kNoSlot) return;
  __builtin_prefetch(&holds_[slot]);
  __builtin_prefetch(&noted_[slot]);
}

void Mirror::Note(Slot slot, bool existed) {
  if (!noting_ || std::exchange(noted_[slot], 1) != 0) return;
  if (!existed) {
    changes_.push_back({.slot = slot});
    return;
  }
  changes_.push_back({slot, before_.empty() ? 0 : before_.front().size(), ChangeKind::kUpdate});
  for (size_t i = 0; i < before_.size(); ++i) before_[i].Append(rows_.columns()[i].view(), slot);
}

bool Mirror::Differs(const RowChange& change) const {
  for (size_t i = 0; i < views_.size(); ++i) {
    if (!SameCell(views_[i], change.slot, before_views_[i], change.before)) return true;
  }
  return false;
}

std::span<const RowChange> Mirror::BeginStep() {
  noting_ = true;
  View(rows_.columns(), views_);
  View(before_, before_views_);
  size_t kept = 0;
  for (RowChange change : changes_) {
    noted_[change.slot] = 0;
    if (holds_[change.slot] == 0) {
      leaving_.push_back(change.slot);
      if (change.kind == ChangeKind::kAdd) continue;
      change.kind = ChangeKind::kRemove;
    } else if (change.kind == ChangeKind::kUpdate && !Differs(change)) {
      continue;
    }
    changes_[kept++] = change;
  }
  changes_.resize(kept);
  return changes_;
}

void Mirror::EndStep() {
  for (const Slot slot : leaving_) rows_.Erase(slot);
  leaving_.clear();
  changes_.clear();
  for (Column& column : before_) column.Clear();
}

std::vector<RowChange> Mirror::AllAsAdds() const {
  std::vector<RowChange> adds;
  adds.reserve(rows_.size());
  for (Slot slot = 0; slot < slots(); ++slot) {
    if (holds_[slot] != 0) adds.push_back({.slot = slot});
  }
  return adds;
}

size_t Mirror::largest_column_bytes() const {
  size_t largest = 0;
  for (const Column& column : rows_.columns()) largest = std::max(largest, column.bytes());
  return largest;
}

void Mirror::Overwrite(Slot slot, size_t column, Cell cell) {
  rows_.Set(slot, column, cell);
  views_[column] = rows_.columns()[column].view();
}

void Mirror::Withdraw(Slot slot) {
  holds_[slot] = 0;
  leaving_.push_back(slot);
}

}  // namespace livegrid::processor
