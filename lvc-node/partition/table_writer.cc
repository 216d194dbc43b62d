#include "lvc-node/partition/table_writer.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "common/base/limits.h"
#include "common/data/value_text.h"

namespace livegrid::node {
namespace {

// For cells of one type, neither of them NULL.
bool IsGreater(const ColumnView& a, size_t i, const ColumnView& b, size_t j) {
  if (a.type.is_text()) return a.Text(i) > b.Text(j);
  if (a.type.is_decimal()) return a.DecimalAt(i).unscaled > b.DecimalAt(j).unscaled;
  return a.type.kind == TypeKind::kDouble ? a.Double(i) > b.Double(j) : a.Int(i) > b.Int(j);
}

}  // namespace

TableWriter::TableWriter(const SchemaPtr& schema, uint32_t chunk_rows_log2)
    : table_(schema, chunk_rows_log2), changes_(*schema), olds_(schema->EmptyColumns()) {
  if (table_.write_times() == nullptr) return;
  for (const ColumnIndex column : schema->key) renewed_.emplace_back(schema->columns[column].type);
}

size_t TableWriter::open_bytes() const {
  size_t bytes = changes_.size() > 0 ? changes_.bytes() : 0;
  for (const Column& column : renewed_) bytes += column.bytes();
  return bytes;
}

void TableWriter::ClearOpen() {
  changes_.Clear();
  for (Column& column : renewed_) column = Column(column.type());
}

void TableWriter::Widen(const SchemaPtr& schema) {
  table_.Widen(schema);
  changes_.Widen(*schema);
  olds_ = schema->EmptyColumns();
}

// Only a write that gives a value for the column claims an age, and only a row that has one can
// refute it. A conflict of `_version`s, or NULL for a NOT NULL column, is left for Check to refuse.
bool TableWriter::IsNoNewer(const RowWrite& write, Slot slot) const {
  const ColumnIndex column = *table_.schema().version_by;
  const RowRef row = table_.At(slot);
  const ColumnView held = row.columns[column].view();
  const bool conflicts =
      write.required_version != kAnyVersion && write.required_version != row.version();
  if (!write.sets_values() || !write.source->Has(column) || held.IsNull(row.row) || conflicts) {
    return false;
  }
  const ColumnView& given = (*write.source)[column];
  if (given.IsNull(write.row)) return !table_.schema().columns[column].not_null;
  return !IsGreater(given, write.row, held, row.row);
}

std::string TableWriter::KeyOf(const RowWrite& write) const {
  return DescribeKey(table_.schema(), write.source->Select(table_.schema().key), write.row);
}

absl::Status TableWriter::CheckInFull(const RowWrite& write, Slot slot) const {
  const Schema& schema = table_.schema();
  for (const ColumnIndex column : schema.key) {
    if (schema.columns[column].not_null && (*write.source)[column].IsNull(write.row)) {
      return InvalidArgument("key column \"{}\" cannot be NULL", schema.columns[column].name);
    }
  }
  if (write.expects_values()) LG_RETURN_IF_ERROR(CheckExpected(write, slot));
  const bool exists = slot != kNoSlot;
  const Sequence required = write.required_version;
  if (exists && (write.kind == OperationKind::kAdd || required == kNoRow)) return KeyTaken(write);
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
  if (write.sets_values()) LG_RETURN_IF_ERROR(CheckValues(write, slot));
  return write.guard == nullptr ? absl::OkStatus() : CheckGuard(write, slot);
}

absl::Status TableWriter::KeyTaken(const RowWrite& write) const {
  return AlreadyExists("a row with {} already exists in table \"{}\"", KeyOf(write),
                       table_.schema().name);
}

// A hidden row comes last, so that it shows only where the write would otherwise have been applied.
absl::Status TableWriter::CheckGuard(const RowWrite& write, Slot slot) const {
  RowGuard& guard = *write.guard;
  const Schema& schema = table_.schema();
  const RowRef row = slot == kNoSlot ? RowRef() : table_.At(slot);
  const RowRef* held = slot == kNoSlot ? nullptr : &row;
  if (held != nullptr && write.Affects(slot) && !guard.MayChange(row)) {
    return PermissionDenied(
        R"(permission denied: the write rule of "{}" does not hold for the row with {})",
        schema.name, KeyOf(write));
  }
  if (write.sets_values()) {
    if (!guard.MayBecome(schema, *write.source, write.row, held)) {
      return PermissionDenied(
          R"(permission denied: the write rule of "{}" would not hold for the row with {})",
          schema.name, KeyOf(write));
    }
    LG_RETURN_IF_ERROR(guard.CheckRoom(*write.source, write.row, held));
  }
  const bool needs_free_key =
      held == nullptr && (write.sets_values() || write.required_version == kNoRow);
  if (needs_free_key && table_.Find(*write.source, write.row) != kNoSlot) return KeyTaken(write);
  return absl::OkStatus();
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
    // A NULL counts for nothing, so ADD COLUMN takes no row over the limit.
    if (is_null) continue;
    if (source.Has(column)) {
      bytes += source[column].CellBytes(write.row);
    } else {
      const RowRef held = table_.At(slot);
      const ColumnView cells = held.columns[column].view();
      bytes += cells.IsNull(held.row) ? 0 : cells.CellBytes(held.row);
    }
  }
  if (bytes > limits::kRowBytes) {
    return LimitExceeded("the row with {} takes {} bytes, over the limit of {}", KeyOf(write),
                         bytes, limits::kRowBytes);
  }
  return absl::OkStatus();
}

absl::Status TableWriter::CheckExpected(const RowWrite& write, Slot slot) const {
  const Schema& schema = table_.schema();
  if (slot == kNoSlot) {
    return Aborted("table \"{}\" has no row with {}, where one is expected", schema.name,
                   KeyOf(write));
  }
  const RowRef row = table_.At(slot);
  for (const ColumnIndex column : write.source->values()) {
    const ColumnView held = row.columns[column].view();
    const ColumnView& expected = (*write.source)[column];
    if (SameCell(held, row.row, expected, write.row)) continue;
    return Aborted(R"(column "{}" is {}, not the expected {}, in the row of table "{}" with {})",
                   schema.columns[column].name, QuoteValue(held.Get(row.row)),
                   QuoteValue(expected.Get(write.row)), schema.name, KeyOf(write));
  }
  return absl::OkStatus();
}

void TableWriter::Record(ChangeKind kind, RowRef row) {
  changes_.AppendBefore(row.columns, row.row);
  changes_.AppendAfter(kind, row.columns, row.row);
}

void TableWriter::Apply(const RowWrite& write, Slot slot, Stamp stamp) {
  const RowSource& source = *write.source;
  if (write.kind == OperationKind::kRemove) {
    Record(ChangeKind::kRemove, table_.At(slot));
    table_.Remove(slot);
    return;
  }
  if (slot == kNoSlot) {
    Record(ChangeKind::kAdd, table_.At(table_.Add(source, write.row, stamp)));
    return;
  }
  const RowRef before = table_.At(slot);
  differing_.clear();
  for (const ColumnIndex column : source.values()) {
    if (SameCell(before.columns[column].view(), before.row, source[column], write.row)) continue;
    differing_.push_back(column);
    changes_.Touch(column);
  }
  if (!renewed_.empty()) Renew(slot, stamp.time, !differing_.empty());
  if (differing_.empty()) return;
  changes_.Touch(kVersionColumn);
  changes_.AppendBefore(before.columns, before.row);
  table_.Set(slot, source, write.row, differing_, stamp.version);
  const RowRef after = table_.At(slot);
  changes_.AppendAfter(ChangeKind::kUpdate, after.columns, after.row);
}

void TableWriter::Overwrite(const RowSource& source, std::span<const uint32_t> rows,
                            std::span<const Slot> slots, Stamp stamp) {
  RowRun run = table_.Open(slots);
  RowRun::Mask changed = 0;
  for (const ColumnIndex column : source.values()) {
    const RowRun::Mask differing = run.Exchange(column, source[column], rows, olds_[column]);
    if (differing != 0) changes_.Touch(column);
    changed |= differing;
  }
  for (size_t i = 0; i < slots.size() && !renewed_.empty(); ++i) {
    Renew(slots[i], stamp.time, ((changed >> i) & 1) != 0);
  }
  if (changed != 0) RecordUpdates(source, rows, changed, run, stamp.version);
  ClearOlds(source.values());
}

void TableWriter::RecordUpdates(const RowSource& source, std::span<const uint32_t> rows,
                                RowRun::Mask changed, RowRun& run, Sequence version) {
  static constexpr std::array<uint32_t, RowRun::kMost> kZeros{};
  std::array<uint32_t, RowRun::kMost> places;
  std::array<uint32_t, RowRun::kMost> kept_rows;
  size_t count = 0;
  for (uint32_t i = 0; i < rows.size(); ++i) {
    places[count] = i;
    kept_rows[count] = rows[i];
    count += (changed >> i) & 1;
  }
  if (count < rows.size()) run.Keep(std::span(places).first(count));
  changes_.AppendKinds(ChangeKind::kUpdate, count);

  const uint64_t word = Raw(version);
  const ColumnView stamp{.words = &word, .size = 1, .type = kInt64Type};
  changes_.Touch(kVersionColumn);
  run.Exchange(kVersionColumn, stamp, kZeros, *changes_.before(kVersionColumn));
  changes_.after(kVersionColumn).AppendRows(stamp, std::span(kZeros).first(count));

  // A row may be in the run twice, so the table does not hold each change's own values.
  for (size_t column = kFirstUserColumn; column < olds_.size(); ++column) {
    Column* const before = changes_.before(column);
    if (olds_[column].size() == 0) {
      run.Gather(column, changes_.after(column));
      if (before != nullptr) run.Gather(column, *before);
    } else {
      changes_.after(column).AppendRows(source[column], std::span(kept_rows).first(count));
      if (before != nullptr) {
        before->AppendRows(olds_[column].view(), std::span(places).first(count));
      }
    }
  }
}

void TableWriter::ClearOlds(std::span<const ColumnIndex> columns) {
  for (const ColumnIndex column : columns) {
    Column& olds = olds_[column];
    const bool is_large = olds.bytes() > 4 * limits::kKiB;
    olds.Clear();
    if (is_large) olds.ShrinkToFit();
  }
}

void TableWriter::ApplyUnrecorded(const RowWrite& write, Slot slot, Stamp stamp) {
  const RowSource& source = *write.source;
  if (write.kind == OperationKind::kRemove) {
    table_.Remove(slot);
  } else if (slot == kNoSlot) {
    table_.Add(source, write.row, stamp);
  } else {
    table_.Set(slot, source, write.row, source.values(), table_.At(slot).version());
  }
}

void TableWriter::Renew(Slot slot, Time time, bool changed) {
  if (table_.write_times() == nullptr) return;
  table_.write_times()->Set(slot, time);
  if (changed) return;
  const RowRef held = table_.At(slot);
  for (size_t i = 0; i < renewed_.size(); ++i) {
    renewed_[i].Append(held.columns[table_.schema().key[i]].view(), held.row);
  }
}

Time TableWriter::NextExpiry() const {
  if (table_.write_times() == nullptr || table_.size() == 0) return Time::max();
  const Duration ttl = table_.schema().ttl;
  return std::min(table_.write_times()->front_time(), Time::max() - ttl) + ttl;
}

bool TableWriter::ExpireNext(Time now) {
  WriteTimes& times = *table_.write_times();
  const Slot slot = times.front();
  if (now - times[slot] < table_.schema().ttl) {
    times.Requeue(slot);
    return false;
  }
  Record(ChangeKind::kExpire, table_.At(slot));
  table_.Remove(slot);
  return true;
}

absl::Status TableWriter::Replay(const Changes& changes, Time time) {
  LG_RETURN_IF_ERROR(changes.CheckAgainst(table_.schema()));
  const RowSource source(table_.schema(), changes.after);
  differing_ = {kVersionColumn};
  for (const ColumnIndex column : source.values()) {
    if (changes.Touches(column)) differing_.push_back(column);
  }
  std::array<uint32_t, RowRun::kMost> all_rows;
  for (uint32_t first = 0; first < source.size(); first += RowRun::kMost) {
    const std::span rows =
        std::span(all_rows).first(std::min<size_t>(RowRun::kMost, source.size() - first));
    std::iota(rows.begin(), rows.end(), first);
    LG_RETURN_IF_ERROR(ReplayRun(changes.kinds.subspan(first, rows.size()), source, rows, time));
  }
  return absl::OkStatus();
}

absl::Status TableWriter::ReplayRun(std::span<const ChangeKind> kinds, const RowSource& source,
                                    std::span<const uint32_t> rows, Time time) {
  std::array<Slot, RowRun::kMost> all_slots;
  const std::span slots = std::span(all_slots).first(rows.size());
  table_.FindAll(source, rows, slots);
  if (std::ranges::all_of(kinds, [](ChangeKind kind) { return kind == ChangeKind::kUpdate; }) &&
      std::ranges::count(slots, kNoSlot) == 0) {
    const RowRun run = table_.Open(slots);
    for (const ColumnIndex column : differing_) {
      run.Exchange(column, source[column], rows, olds_[column]);
    }
    ClearOlds(differing_);
    for (size_t i = 0; i < slots.size() && !renewed_.empty(); ++i) {
      Renew(slots[i], time, /*changed=*/true);
    }
    return absl::OkStatus();
  }
  // Adds and removes move rows, so the search has only brought them into the cache.
  for (size_t i = 0; i < rows.size(); ++i) {
    const Slot slot = table_.Find(source, rows[i]);
    if ((slot == kNoSlot) != (kinds[i] == ChangeKind::kAdd)) {
      return DataLoss("the change to the row with {} does not follow from the ones before it",
                      KeyOf({.source = &source, .row = rows[i]}));
    }
    const Sequence version{source[kVersionColumn].words[rows[i]]};
    if (kinds[i] == ChangeKind::kAdd) {
      table_.Add(source, rows[i], {version, time});
    } else if (kinds[i] == ChangeKind::kUpdate) {
      table_.Set(slot, source, rows[i], std::span(differing_).subspan(1), version);
      Renew(slot, time, /*changed=*/true);
    } else {
      table_.Remove(slot);
    }
  }
  return absl::OkStatus();
}

absl::Status TableWriter::Replay(const Renewals& renewals, Time time) {
  const Schema& schema = table_.schema();
  if (renewed_.empty() ||
      !std::ranges::equal(renewals.keys, renewed_, {}, &ColumnView::type, &Column::type)) {
    return DataLoss("stored renewals do not fit table \"{}\"", schema.name);
  }
  const RowSource keys(schema, schema.key, renewals.keys);
  for (uint32_t row = 0; row < keys.size(); ++row) {
    // A later write in the same record may have removed it.
    const Slot slot = table_.Find(keys, row);
    if (slot != kNoSlot) table_.write_times()->Set(slot, time);
  }
  return absl::OkStatus();
}

}  // namespace livegrid::node
