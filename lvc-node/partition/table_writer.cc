#include "lvc-node/partition/table_writer.h"

#include "common/base/limits.h"

namespace livegrid::node {

std::string TableWriter::KeyOf(const RowWrite& write) const {
  return DescribeKey(table_.schema(), write.source->Select(table_.schema().key), write.row);
}

absl::Status TableWriter::CheckInFull(const RowWrite& write, Slot slot) const {
  const Schema& schema = table_.schema();
  for (const ColumnIndex column : schema.key) {
    if ((*write.source)[column].IsNull(write.row)) {
      return InvalidArgument("key column \"{}\" cannot be NULL", schema.columns[column].name);
    }
  }
  const bool exists = slot != kNoSlot;
  const Sequence required = write.required_version;
  if (exists && (write.kind == OperationKind::kAdd || required == kNoRow)) {
    return AlreadyExists("a row with {} already exists in table \"{}\"", KeyOf(write), schema.name);
  }
  const bool must_exist = write.kind == OperationKind::kUpdate ||
                          (write.kind == OperationKind::kCheck && required != kNoRow) ||
                          (required != kAnyVersion && required != kNoRow);
  if (!exists && must_exist) {
    return NotFound("table \"{}\" has no row with {}", schema.name, KeyOf(write));
  }
  if (exists && required != kAnyVersion && table_.At(slot).version() != required) {
    return Aborted("the row with {} has version {}, not {}", KeyOf(write),
                   Raw(table_.At(slot).version()), Raw(required));
  }
  const bool sets_values =
      write.kind != OperationKind::kRemove && write.kind != OperationKind::kCheck;
  return sets_values ? CheckValues(write, slot) : absl::OkStatus();
}

absl::Status TableWriter::CheckValues(const RowWrite& write, Slot slot) const {
  const Schema& schema = table_.schema();
  const RowSource& source = *write.source;
  size_t bytes = 0;
  for (size_t column = kFirstUserColumn; column < schema.columns.size(); ++column) {
    const bool is_null = source.Has(column) ? source[column].IsNull(write.row) : slot == kNoSlot;
    if (is_null && schema.columns[column].not_null) {
      return InvalidArgument("column \"{}\" cannot be NULL, in the row with {}",
                             schema.columns[column].name, KeyOf(write));
    }
    if (source.Has(column)) {
      bytes += source[column].CellBytes(write.row);
    } else if (slot != kNoSlot) {
      const RowRef held = table_.At(slot);
      bytes += held.columns[column].view().CellBytes(held.row);
    }
  }
  if (bytes > limits::kRowBytes) {
    return LimitExceeded("the row with {} takes {} bytes, over the limit of {}", KeyOf(write),
                         bytes, limits::kRowBytes);
  }
  return absl::OkStatus();
}

void TableWriter::Record(ChangeKind kind, RowRef row) {
  changes_.AppendBefore(row.columns, row.row);
  changes_.AppendAfter(kind, row.columns, row.row);
}

void TableWriter::Apply(const RowWrite& write, Slot slot, Sequence version) {
  const RowSource& source = *write.source;
  if (write.kind == OperationKind::kCheck) return;
  if (write.kind == OperationKind::kRemove) {
    if (slot == kNoSlot) return;
    Record(ChangeKind::kRemove, table_.At(slot));
    table_.Remove(slot);
    return;
  }
  if (slot == kNoSlot) {
    Record(ChangeKind::kAdd, table_.At(table_.Add(source, write.row, version)));
    return;
  }
  const RowRef before = table_.At(slot);
  differing_.clear();
  for (const ColumnIndex column : source.values()) {
    if (SameCell(before.columns[column].view(), before.row, source[column], write.row)) continue;
    differing_.push_back(column);
    changes_.Touch(column);
  }
  if (differing_.empty()) return;
  changes_.Touch(kVersionColumn);
  changes_.AppendBefore(before.columns, before.row);
  table_.Set(slot, source, write.row, differing_, version);
  const RowRef after = table_.At(slot);
  changes_.AppendAfter(ChangeKind::kUpdate, after.columns, after.row);
}

void TableWriter::ApplyUnrecorded(const RowWrite& write, Slot slot, Sequence version) {
  const RowSource& source = *write.source;
  if (write.kind == OperationKind::kCheck) return;
  if (write.kind == OperationKind::kRemove) {
    if (slot != kNoSlot) table_.Remove(slot);
  } else if (slot == kNoSlot) {
    table_.Add(source, write.row, version);
  } else {
    table_.Set(slot, source, write.row, source.values(), table_.At(slot).version());
  }
}

absl::Status TableWriter::Replay(const Changes& changes) {
  constexpr uint32_t kLookAhead = 16;
  const RowSource source(table_.schema(), changes.after);
  differing_.clear();
  for (const ColumnIndex column : source.values()) {
    if (changes.Touches(column)) differing_.push_back(column);
  }
  for (uint32_t row = 0; row < source.size(); ++row) {
    if (row + kLookAhead < source.size()) table_.PrefetchIndex(source.hash(row + kLookAhead));
    if (row + (kLookAhead / 2) < source.size())
      table_.PrefetchRow(source.hash(row + (kLookAhead / 2)));
    const Slot slot = table_.Find(source, row);
    const ChangeKind kind = changes.kinds[row];
    if ((slot == kNoSlot) != (kind == ChangeKind::kAdd)) {
      return DataLoss("the change to the row with {} does not follow from the ones before it",
                      KeyOf({.source = &source, .row = row}));
    }
    const Sequence version{source[kVersionColumn].words[row]};
    if (kind == ChangeKind::kAdd) table_.Add(source, row, version);
    if (kind == ChangeKind::kUpdate) table_.Set(slot, source, row, differing_, version);
    if (kind == ChangeKind::kRemove) table_.Remove(slot);
  }
  return absl::OkStatus();
}

}  // namespace livegrid::node
