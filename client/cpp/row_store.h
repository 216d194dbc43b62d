#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "common/data/column.h"
#include "common/data/row_event.h"

namespace livegrid::client {

class RowStore;

// One column of a RowStore, which it borrows. It reads like a ColumnView.
class StoredColumn {
 public:
  StoredColumn(const RowStore& rows, size_t column) : rows_(&rows), column_(column) {}

  // A column that has only this row's cell.
  ColumnView At(size_t row) const;

  bool IsNull(size_t row) const { return At(row).IsNull(0); }
  int64_t Int(size_t row) const { return At(row).Int(0); }
  double Double(size_t row) const { return At(row).Double(0); }
  std::string_view Text(size_t row) const { return At(row).Text(0); }
  Decimal DecimalAt(size_t row) const { return At(row).DecimalAt(0); }
  Value Get(size_t row) const { return At(row).Get(0); }

 private:
  const RowStore* rows_;
  size_t column_;
};

// The rows of one result, by key, numbered from 0 without gaps. Its columns are the layout's key
// and then the layout's columns.
//
// A client may hold a great many small results or a few huge ones, and either way an event finds
// its row out of the cache. So one block of memory holds an open-addressing index and then whole
// rows: an event touches a slot and a row, and both can be fetched ahead.
class RowStore {
 public:
  RowStore() : RowStore(ResultLayout()) {}
  explicit RowStore(const ResultLayout& layout);

  size_t size() const { return size_; }
  StoredColumn column(size_t i) const { return {*this, i}; }

  // `key` has one cell in each of the key's columns.
  std::optional<size_t> Find(std::span<const ColumnView> key) const;

  // An event's layout must have the same shape as the store's, and it must pass its Check.
  std::optional<size_t> Find(const RowEvent& event) const;
  // Changes nothing, and returns false, for an add of a held key or any other event on a missing
  // one.
  bool Apply(const RowEvent& event);
  // Step 0 asks for the event's slot. Step 1 reads that, and asks for the rows.
  void Prefetch(const RowEvent& event, int step) const;

 private:
  friend class StoredColumn;

  struct Slot {
    uint32_t hash = 0;
    uint32_t row_after = 0;  // The row's number plus one, or 0 if the slot is empty.
  };
  struct Place {
    uint32_t word = 0;  // In a row.
    DataType type;
  };
  struct Free {
    void operator()(uint64_t* block) const { std::free(block); }
  };

  Slot* slots() const { return reinterpret_cast<Slot*>(block_.get()); }
  uint32_t slot_mask() const { return (2 * capacity_) - 1; }
  uint64_t* RowAt(size_t row) const {
    return block_.get() + (size_t{2} * capacity_) + (row * row_words_);
  }
  ColumnView CellAt(const uint64_t* row, size_t column, Place place) const;

  // `Key` gives its cells by number.
  template <typename Key>
  Slot& Probe(const Key& key, uint32_t hash) const;
  Slot& SlotOf(uint32_t row) const;
  void Vacate(Slot& slot);

  void Add(const RowEvent& event, uint32_t hash, Slot& slot);
  void Update(const RowEvent& event, uint64_t* row);
  void Remove(Slot& slot);
  void Put(uint64_t* row, size_t column, uint32_t word, const RowEvent::Cell& cell);
  void PutUnusual(uint64_t* row, size_t column, uint32_t word, const RowEvent::Cell& cell);
  void Grow();
  uint64_t StoreText(std::string_view text);
  void CompactIfWasteful();

  // Two slots for each row that it has room for, and then the rows. A row starts with its key's
  // hash and a bit for each NULL, in whole words; its cells follow, as a column would hold them.
  std::unique_ptr<uint64_t, Free> block_;
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;  // Zero or a power of two.
  uint32_t row_words_ = 0;
  uint32_t first_word_ = 0;  // Of a row's cells.
  uint32_t columns_ = 0;
  uint32_t garbage_ = 0;  // Bytes of the heap that no row uses.
  std::vector<char> heap_;
  std::vector<Place> places_;  // An event brings its own types, so this may stay out of the cache.
};

}  // namespace livegrid::client
