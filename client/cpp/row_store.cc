#include "client/cpp/row_store.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

namespace livegrid::client {
namespace {

using Cell = RowEvent::Cell;

constexpr uint32_t kHashBits = 32;
constexpr uint32_t kFirstCapacity = 2;
constexpr uint32_t kLineWords = 8;
constexpr uint8_t kNull = 1;

uint32_t HashOfRow(const uint64_t* row) { return static_cast<uint32_t>(row[0]); }

bool IsNullIn(const uint64_t* row, size_t column) {
  return ((row[(kHashBits + column) / 64] >> ((kHashBits + column) % 64)) & 1) != 0;
}

void SetNullIn(uint64_t* row, size_t column, bool is_null) {
  const uint64_t bit = uint64_t{1} << ((kHashBits + column) % 64);
  const size_t word = (kHashBits + column) / 64;
  row[word] = is_null ? row[word] | bit : row[word] & ~bit;
}

// Whether each of its cells is all in one word.
bool IsPlain(const ColumnView& column) {
  return column.nulls == nullptr && column.heap_size == 0 && !column.type.is_decimal();
}

struct EventKey {
  size_t size() const { return event.layout().key.size(); }
  Cell operator[](size_t i) const { return event.key(i); }

  const RowEvent& event;
};

struct GivenKey {
  size_t size() const { return columns.size(); }
  Cell operator[](size_t i) const { return {.column = &columns[i]}; }

  std::span<const ColumnView> columns;
};

// Equal cells give equal words, whichever columns hold them.
uint64_t WordToHash(const Cell& cell) {
  const ColumnView& column = *cell.column;
  const bool is_wide =
      column.type.is_decimal() || (column.heap_size != 0 && IsLongText(column.words[cell.index]));
  return is_wide ? HashCell(column, cell.index) : column.words[cell.index];
}

template <typename Key>
[[gnu::always_inline]] inline uint32_t HashOf(const Key& key) {
  uint64_t hash = 0;
  for (size_t i = 0; i < key.size(); ++i) {
    hash = (hash ^ WordToHash(key[i])) * 0x9e37'79b9'7f4a'7c15;
    hash = (hash ^ (hash >> 32)) * 0xd6e8'feb8'6659'fd93;
  }
  return static_cast<uint32_t>(hash >> 32);
}

}  // namespace

ColumnView StoredColumn::At(size_t row) const {
  return rows_->CellAt(rows_->RowAt(row), column_, rows_->places_[column_]);
}

RowStore::RowStore(const ResultLayout& layout)
    : columns_(static_cast<uint32_t>(layout.key.size() + layout.columns.size())) {
  row_words_ = first_word_ = (kHashBits + columns_ + 63) / 64;
  places_.reserve(columns_);
  for (const auto* columns : {&layout.key, &layout.columns}) {
    for (const ResultColumn& column : *columns) {
      places_.push_back({row_words_, column.type});
      row_words_ += column.type.width();
    }
  }
}

ColumnView RowStore::CellAt(const uint64_t* row, size_t column, Place place) const {
  return {.words = row + place.word,
          .nulls = IsNullIn(row, column) ? &kNull : nullptr,
          .heap = heap_.data(),
          .heap_size = place.type.is_text() ? static_cast<uint32_t>(heap_.size()) : 0,
          .size = 1,
          .type = place.type};
}

// The index.

// The key's slot, or the empty one where it would go.
template <typename Key>
[[gnu::always_inline]] inline RowStore::Slot& RowStore::Probe(const Key& key, uint32_t hash) const {
  const auto has_key = [&](const uint64_t* row) {
    uint32_t word = first_word_;
    for (size_t i = 0; i < key.size(); ++i) {
      const Cell cell = key[i];
      const ColumnView& column = *cell.column;
      const bool same = IsPlain(column)
                            ? row[word] == column.words[cell.index] && !IsNullIn(row, i)
                            : SameCell(CellAt(row, i, {word, column.type}), 0, column, cell.index);
      if (!same) return false;
      word += column.type.width();
    }
    return true;
  };
  for (uint32_t at = hash;; ++at) {
    Slot& slot = slots()[at & slot_mask()];
    if (slot.row_after == 0 || (slot.hash == hash && has_key(RowAt(slot.row_after - 1)))) {
      return slot;
    }
  }
}

RowStore::Slot& RowStore::SlotOf(uint32_t row) const {
  uint32_t at = HashOfRow(RowAt(row));
  while (slots()[at & slot_mask()].row_after != row + 1) ++at;
  return slots()[at & slot_mask()];
}

// Moves back whatever was pushed past the slot, so that no probe stops short.
void RowStore::Vacate(Slot& slot) {
  const uint32_t mask = slot_mask();
  auto hole = static_cast<uint32_t>(&slot - slots());
  for (uint32_t at = (hole + 1) & mask; slots()[at].row_after != 0; at = (at + 1) & mask) {
    if (((at - slots()[at].hash) & mask) >= ((at - hole) & mask)) {
      slots()[std::exchange(hole, at)] = slots()[at];
    }
  }
  slots()[hole] = {};
}

void RowStore::Grow() {
  Require(capacity_ < (1U << 30), "a copy outgrew its 32-bit row numbers");
  const uint64_t* old_rows = RowAt(0);
  const std::unique_ptr<uint64_t, Free> old = std::move(block_);
  capacity_ = std::max(kFirstCapacity, 2 * capacity_);
  block_.reset(static_cast<uint64_t*>(std::malloc(size_t{8} * capacity_ * (2 + row_words_))));
  Require(block_ != nullptr, "there is no memory left for a copy's rows");
  std::uninitialized_fill_n(slots(), 2 * capacity_, Slot());
  std::copy_n(old_rows, size_t{size_} * row_words_, RowAt(0));
  for (uint32_t row = 0; row < size_; ++row) {
    const uint32_t hash = HashOfRow(RowAt(row));
    uint32_t at = hash;
    while (slots()[at & slot_mask()].row_after != 0) ++at;
    slots()[at & slot_mask()] = {hash, row + 1};
  }
}

std::optional<size_t> RowStore::Find(std::span<const ColumnView> key) const {
  if (size_ == 0) return std::nullopt;
  const Slot& slot = Probe(GivenKey{key}, HashOf(GivenKey{key}));
  return slot.row_after == 0 ? std::nullopt : std::optional<size_t>(slot.row_after - 1);
}

std::optional<size_t> RowStore::Find(const RowEvent& event) const {
  if (size_ == 0) return std::nullopt;
  const Slot& slot = Probe(EventKey{event}, HashOf(EventKey{event}));
  return slot.row_after == 0 ? std::nullopt : std::optional<size_t>(slot.row_after - 1);
}

// Events.

void RowStore::Prefetch(const RowEvent& event, int step) const {
  asm volatile("");  // Or GCC may drop calls of this function, which has no other effect.
  if (capacity_ == 0) return;
  const uint32_t hash = HashOf(EventKey{event});
  const Slot* slot = &slots()[hash & slot_mask()];
  if (step == 0) return __builtin_prefetch(slot);
  if (slot->hash != hash) slot = &slots()[(hash + 1) & slot_mask()];
  // An add writes past the last row, and a remove reads it.
  const uint64_t* row = RowAt(slot->hash == hash ? std::max(slot->row_after, 1U) - 1 : size_);
  __builtin_prefetch(row);
  __builtin_prefetch(row + std::min(row_words_ - 1, kLineWords));
  __builtin_prefetch(RowAt(event.is_remove() && size_ > 0 ? size_ - 1 : size_));
}

bool RowStore::Apply(const RowEvent& event) {
  Require(event.layout().key.size() + event.layout().columns.size() == columns_,
          "a copy was given an event of another layout");
  const bool is_add = event.kind() == EventKind::kAdd;
  if (size_ == capacity_ && (is_add || capacity_ == 0)) Grow();
  const uint32_t hash = HashOf(EventKey{event});
  Slot& slot = Probe(EventKey{event}, hash);
  if (is_add != (slot.row_after == 0)) return false;
  if (event.kind() == EventKind::kUpdate) {
    Update(event, RowAt(slot.row_after - 1));
  } else if (is_add) {
    Add(event, hash, slot);
  } else {
    Remove(slot);
  }
  if (garbage_ > 0) CompactIfWasteful();
  return true;
}

[[gnu::always_inline]] inline void RowStore::Put(uint64_t* row, size_t column, uint32_t word,
                                                 const Cell& cell) {
  if (!IsPlain(*cell.column) || !heap_.empty()) return PutUnusual(row, column, word, cell);
  row[word] = cell.column->words[cell.index];
  SetNullIn(row, column, false);
}

void RowStore::PutUnusual(uint64_t* row, size_t column, uint32_t word, const Cell& cell) {
  const ColumnView& source = *cell.column;
  const uint32_t width = source.type.width();
  if (source.type.is_text() && IsLongText(row[word])) garbage_ += LongTextSize(row[word]);
  std::copy_n(source.words + (size_t{cell.index} * width), width, row + word);
  if (source.type.is_text() && IsLongText(row[word])) {
    row[word] = StoreText(source.Text(cell.index));
  }
  SetNullIn(row, column, source.IsNull(cell.index));
}

void RowStore::Add(const RowEvent& event, uint32_t hash, Slot& slot) {
  uint64_t* row = RowAt(size_);
  slot = {hash, ++size_};
  std::fill_n(row, row_words_, 0);
  row[0] = hash;
  const size_t keys = event.layout().key.size();
  uint32_t word = first_word_;
  for (size_t i = 0; i < columns_; ++i) {
    const Cell cell = i < keys ? event.key(i) : event.added(i - keys);
    Put(row, i, word, cell);
    word += cell.column->type.width();
  }
}

void RowStore::Update(const RowEvent& event, uint64_t* row) {
  const ResultLayout& layout = event.layout();
  const size_t keys = layout.key.size();
  uint32_t word = first_word_;
  for (const ResultColumn& column : layout.key) word += column.type.width();
  for (size_t i = 0; i < layout.columns.size(); ++i) {
    if (const Cell cell = event.column(i); cell.column != nullptr) Put(row, keys + i, word, cell);
    word += layout.columns[i].type.width();
  }
}

void RowStore::Remove(Slot& slot) {
  const uint32_t number = slot.row_after - 1;
  uint64_t* row = RowAt(number);
  for (size_t i = 0; !heap_.empty() && i < columns_; ++i) {
    const uint64_t word = row[places_[i].word];
    if (places_[i].type.is_text() && IsLongText(word)) garbage_ += LongTextSize(word);
  }
  Vacate(slot);
  if (number == --size_) return;
  SlotOf(size_).row_after = number + 1;
  std::copy_n(RowAt(size_), row_words_, row);
}

// Long text.

uint64_t RowStore::StoreText(std::string_view text) {
  Require(heap_.size() + text.size() <= std::numeric_limits<uint32_t>::max(),
          "a copy's text outgrew its 32-bit offsets");
  const uint64_t word = (uint64_t{1} << 63) | (text.size() << 32) | heap_.size();
  heap_.insert(heap_.end(), text.begin(), text.end());
  return word;
}

void RowStore::CompactIfWasteful() {
  // Compaction visits every cell, so it waits for at least a byte of garbage for each.
  if (garbage_ <= heap_.size() / 2 || garbage_ < size_t{size_} * columns_) return;
  const std::vector<char> old = std::exchange(heap_, {});
  heap_.reserve(old.size() - std::exchange(garbage_, 0));
  for (uint32_t number = 0; number < size_; ++number) {
    for (const Place& place : places_) {
      uint64_t& word = RowAt(number)[place.word];
      if (place.type.is_text() && IsLongText(word)) word = StoreText(TextOf(&word, old.data()));
    }
  }
}

}  // namespace livegrid::client
