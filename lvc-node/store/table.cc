#include "lvc-node/store/table.h"

#include <algorithm>

#include "common/base/status.h"
#include "lvc-node/store/table_reader.h"

namespace livegrid::node {

Table::Table(SchemaPtr schema, uint32_t chunk_rows_log2)
    : schema_(std::move(schema)), shift_(chunk_rows_log2) {
  if (schema_->ttl > Duration::zero()) write_times_ = std::make_unique<WriteTimes>();
}

size_t Table::bytes() const {
  size_t total = index_.bytes() + (write_times_ ? write_times_->bytes() : 0);
  for (const ChunkHandle& chunk : chunks_) total += BytesOf(*chunk.rows);
  return total;
}

void Table::Widen(SchemaPtr schema) {
  for (size_t column = schema_->columns.size(); column < schema->columns.size(); ++column) {
    DismissReaders();
    Column nulls(schema->columns[column].type);
    // From the back, because only the last chunk may be short.
    for (size_t place = chunks_.size(); place-- > 0;) {
      Chunk& chunk = Writable(static_cast<Slot>(place << shift_));
      while (nulls.size() < chunk.front().size()) nulls.AppendNull();
      chunk.push_back(nulls);
    }
  }
  schema_ = std::move(schema);
}

Slot Table::Find(const RowSource& source, size_t row) const {
  return index_.Find(source.hash(row), [&](Slot slot) {
    const RowRef held = At(slot);
    return std::ranges::all_of(schema_->key, [&](ColumnIndex column) {
      return SameCell(held.columns[column].view(), held.row, source[column], row);
    });
  });
}

// The first slot with the hash is nearly always the one, so its key is compared only at the end.
void Table::FindAll(const RowSource& source, std::span<const uint32_t> rows,
                    std::span<Slot> slots) const {
  for (const uint32_t row : rows) index_.Prefetch(source.hash(row));
  for (size_t i = 0; i < rows.size(); ++i) {
    slots[i] = index_.Find(source.hash(rows[i]), [](Slot) { return true; });
  }
  // A long run's own loops keep the memory as busy as it can be.
  if (rows.size() < RowRun::kMost / 4) {
    for (size_t i = 0; i < rows.size(); ++i) Prefetch(slots[i]);
  }
  for (const ColumnIndex column : schema_->key) {
    const ColumnView key = source[column];
    for (size_t i = 0; i < rows.size(); ++i) {
      if (slots[i] == kNoSlot) continue;
      const RowRef held = At(slots[i]);
      const ColumnView cells = held.columns[column].view();
      const bool is_same = key.is_plain() && cells.nulls == nullptr
                               ? cells.words[held.row] == key.words[rows[i]]
                               : SameCell(held.columns[column].view(), held.row, key, rows[i]);
      if (!is_same) [[unlikely]] {
        slots[i] = Find(source, rows[i]);
      }
    }
  }
}

void Table::PrefetchRow(uint64_t hash) const {
  Prefetch(index_.Find(hash, [](Slot) { return true; }));
}

void Table::Prefetch(Slot slot) const {
  if (slot == kNoSlot) return;
  const RowRef held = At(slot);
  for (const Column& column : held.columns) {
    __builtin_prefetch(column.view().words + (size_t{held.row} * column.type().width()));
  }
  if (write_times_) write_times_->Prefetch(slot);
}

RowRun Table::Open(std::span<const Slot> slots) {
  // First, since a reader that gives up shares chunks, which must not happen to one in the run.
  for (size_t i = 0; i < slots.size() && !readers_.empty(); ++i) WarnReaders(slots[i]);
  RowRun run;
  for (const Slot slot : slots) run.Add(Writable(slot).data(), RowOf(slot));
  return run;
}

Slot Table::Add(const RowSource& source, size_t row, Stamp stamp) {
  const Slot slot = size_++;
  Require(slot != kNoSlot, "a partition of a table outgrew its 32-bit slots");
  if (RowOf(slot) == 0) chunks_.push_back({std::make_shared<Chunk>(schema_->EmptyColumns())});
  Chunk& chunk = Writable(slot);
  chunk[kVersionColumn].AppendInt(static_cast<int64_t>(stamp.version));
  for (size_t column = kFirstUserColumn; column < chunk.size(); ++column) {
    if (source.Has(column)) {
      chunk[column].Append(source[column], row);
    } else {
      chunk[column].AppendNull();
    }
  }
  if (RowOf(size_) == 0) {
    for (Column& column : chunk) column.ShrinkToFit();
  }
  index_.Insert(source.hash(row), slot);
  if (write_times_) write_times_->Append(stamp.time);
  return slot;
}

void Table::Set(Slot slot, const RowSource& source, size_t row,
                std::span<const ColumnIndex> columns, Sequence version) {
  if (!readers_.empty()) WarnReaders(slot);
  Chunk& chunk = Writable(slot);
  const uint64_t word = Raw(version);
  chunk[kVersionColumn].Set(RowOf(slot), {.words = &word, .size = 1, .type = kInt64Type}, 0);
  for (const ColumnIndex column : columns) chunk[column].Set(RowOf(slot), source[column], row);
}

void Table::Remove(Slot slot) {
  if (!readers_.empty()) {
    WarnReaders(slot);
    WarnReaders(size_ - 1);
  }
  const Slot last = --size_;
  index_.Erase(HashOf(slot), slot);
  if (slot != last) index_.Move(HashOf(last), last, slot);
  Chunk& hole = Writable(slot);
  Chunk& tail = Writable(last);
  for (size_t column = 0; column < tail.size(); ++column) {
    if (&hole == &tail) {
      tail[column].SwapRemove(RowOf(slot));
    } else {
      hole[column].Set(RowOf(slot), tail[column].view(), RowOf(last));
      tail[column].SwapRemove(RowOf(last));
    }
  }
  if (RowOf(last) == 0) chunks_.pop_back();
  if (write_times_) write_times_->SwapRemove(slot);
}

TableSnapshot Table::Snapshot() {
  TableSnapshot snapshot;
  snapshot.reserve(chunks_.size());
  for (size_t place = 0; place < chunks_.size(); ++place) snapshot.push_back(Share(place));
  return snapshot;
}

std::shared_ptr<const Chunk> Table::Share(size_t place) {
  chunks_[place].maybe_shared = true;
  return chunks_[place].rows;
}

void Table::WarnReaders(Slot slot) {
  std::erase_if(readers_, [&](TableReader* reader) { return !reader->SetAside(slot); });
}

void Table::DismissReaders() {
  for (TableReader* reader : std::exchange(readers_, {})) reader->LetGoOfTable();
}

TableSnapshot Table::SnapshotOf(const RowSource& keys) const {
  std::vector<Slot> slots;
  for (size_t row = 0; row < keys.size(); ++row) {
    if (const Slot slot = Find(keys, row); slot != kNoSlot) slots.push_back(slot);
  }
  std::ranges::sort(slots);
  slots.erase(std::unique(slots.begin(), slots.end()), slots.end());

  TableSnapshot snapshot;
  std::shared_ptr<Chunk> chunk;
  for (Slot place = 0; place < slots.size(); ++place) {
    if (RowOf(place) == 0) {
      chunk = std::make_shared<Chunk>(schema_->EmptyColumns());
      snapshot.push_back(chunk);
    }
    const RowRef held = At(slots[place]);
    for (size_t column = 0; column < chunk->size(); ++column) {
      (*chunk)[column].Append(held.columns[column].view(), held.row);
    }
  }
  return snapshot;
}

void Table::Unshare(ChunkHandle& chunk) {
  chunk.maybe_shared = false;
  // use_count() alone orders nothing. Dropping a reference does: it puts the reads of every
  // snapshot that has already let go, on any thread, before our writes.
  const bool shared = std::shared_ptr(chunk.rows).use_count() > 2;
  if (shared) chunk.rows = std::make_shared<Chunk>(*chunk.rows);
}

uint64_t Table::HashOf(Slot slot) const {
  const RowRef held = At(slot);
  uint64_t hash = 0;
  for (const ColumnIndex column : schema_->key) {
    hash = HashCell(held.columns[column].view(), held.row, hash);
  }
  return hash;
}

}  // namespace livegrid::node
