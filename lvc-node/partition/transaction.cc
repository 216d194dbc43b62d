#include "lvc-node/partition/transaction.h"

#include <algorithm>

#include "common/base/limits.h"

namespace livegrid::node {
namespace {

// Beyond any of these, the memory is not kept for the next transaction.
constexpr uint64_t kSpareRows = 64;
constexpr size_t kSpareBytes = 16 * limits::kKiB;
constexpr size_t kSpareTables = 8;

}  // namespace

bool Transaction::Originals::AddKey(const RowSource& source, uint32_t row) {
  for (uint64_t hash = source.hash(row);; ++hash) {
    const auto [held, is_new] = row_by_hash.try_emplace(hash, existed.size());
    if (is_new) return true;
    const auto is_same = [&, earlier = held->second](ColumnIndex column) {
      return SameCell(rows[column].view(), earlier, source[column], row);
    };
    if (std::ranges::all_of(writer->table().schema().key, is_same)) return false;
  }
}

Transaction::Originals& Transaction::OriginalsOf(TableWriter& table) {
  const std::span<Originals> used = InUse();
  const auto known = std::ranges::find(used, &table, &Originals::writer);
  if (known != used.end()) return *known;

  const Schema& schema = table.table().schema();
  const auto has_type = [](const Column& held, const auto& column) {
    return held.type() == column.type;
  };
  size_t spare = in_use_;
  while (spare < tables_.size() &&
         !std::ranges::equal(tables_[spare].rows, schema.columns, has_type)) {
    ++spare;
  }
  if (spare == tables_.size()) tables_.push_back({.rows = schema.EmptyColumns()});
  if (spare != in_use_) std::swap(tables_[spare], tables_[in_use_]);
  tables_[in_use_].writer = &table;
  return tables_[in_use_++];
}

void Transaction::End() {
  for (Originals& originals : InUse()) {
    originals.writer = nullptr;
    for (Column& column : originals.rows) column.Clear();
    originals.existed.clear();
    originals.written.clear();
    originals.row_by_hash.clear();
  }
  if (rows_ > kSpareRows || bytes_ > kSpareBytes || tables_.size() > kSpareTables) tables_.clear();
  in_use_ = 0;
  rows_ = 0;
  bytes_ = 0;
}

absl::Status Transaction::Write(TableWriter& table, const RowWrite& write) {
  const Slot slot = table.Locate(write);
  if (table.IsStale(write, slot)) return absl::OkStatus();
  LG_RETURN_IF_ERROR(table.Check(write, slot));
  if (!write.Affects(slot)) return absl::OkStatus();
  Remember(table, write, slot);
  table.ApplyUnrecorded(write, slot, stamp_);
  ++rows_;
  if (bytes_ <= most_bytes_) return absl::OkStatus();
  return LimitExceeded("the transaction changes more than {} of rows",
                       StatementLimitText(most_bytes_));
}

void Transaction::Remember(TableWriter& table, const RowWrite& write, Slot slot) {
  const Schema& schema = table.table().schema();
  Originals& originals = OriginalsOf(table);
  if (!originals.AddKey(*write.source, write.row)) return;

  originals.existed.push_back(slot != kNoSlot);
  if (const WriteTimes* times = table.table().write_times()) {
    originals.written.push_back(slot != kNoSlot ? (*times)[slot] : Time());
  }
  for (size_t column = 0; column < schema.columns.size(); ++column) {
    Column& out = originals.rows[column];
    if (slot != kNoSlot) {
      const RowRef held = table.table().At(slot);
      out.Append(held.columns[column].view(), held.row);
      bytes_ += out.view().CellBytes(out.size() - 1);
    } else if (schema.IsKey(static_cast<ColumnIndex>(column))) {
      out.Append((*write.source)[column], write.row);
      bytes_ += out.view().CellBytes(out.size() - 1);
    } else {
      out.AppendNull();
    }
  }
}

void Transaction::Commit() {
  for (Originals& originals : InUse()) {
    const Table& table = originals.writer->table();
    const RowSource source(table.schema(), ViewsOf(originals.rows));
    for (uint32_t row = 0; row < source.size(); ++row) {
      const Slot slot = table.Find(source, row);
      const bool existed = originals.existed[row];
      if (existed && slot != kNoSlot) {
        CommitUpdate(originals, source, row, slot);
      } else if (existed) {
        originals.writer->Record(ChangeKind::kRemove, {originals.rows, row});
      } else if (slot != kNoSlot) {
        originals.writer->Record(ChangeKind::kAdd, table.At(slot));
      }
    }
  }
  End();
}

void Transaction::CommitUpdate(Originals& originals, const RowSource& source, uint32_t row,
                               Slot slot) const {
  Table& table = originals.writer->table();
  ChangeBuffer& changes = originals.writer->changes();
  bool changed = false;
  for (const ColumnIndex column : source.values()) {
    const RowRef now = table.At(slot);
    if (SameCell(now.columns[column].view(), now.row, source[column], row)) continue;
    changes.Touch(column);
    changed = true;
  }
  // A row that was removed and added again as it was gets its old version back.
  table.Set(slot, source, row, {},
            changed ? stamp_.version : RowRef{originals.rows, row}.version());
  originals.writer->Renew(slot, stamp_.time, changed);
  if (!changed) return;
  changes.Touch(kVersionColumn);
  changes.AppendBefore(originals.rows, row);
  const RowRef after = table.At(slot);
  changes.AppendAfter(ChangeKind::kUpdate, after.columns, after.row);
}

void Transaction::RollBack() {
  for (const Originals& originals : InUse()) {
    Table& table = originals.writer->table();
    const RowSource source(table.schema(), ViewsOf(originals.rows));
    for (uint32_t row = 0; row < source.size(); ++row) {
      const Slot slot = table.Find(source, row);
      const Sequence version = RowRef{originals.rows, row}.version();
      WriteTimes* times = table.write_times();
      const Time written = times != nullptr ? originals.written[row] : Time();
      if (!originals.existed[row]) {
        if (slot != kNoSlot) table.Remove(slot);
      } else if (slot == kNoSlot) {
        table.Add(source, row, {version, written});
      } else {
        table.Set(slot, source, row, source.values(), version);
        if (times != nullptr) times->Set(slot, written);
      }
    }
  }
  End();
}

}  // namespace livegrid::node
