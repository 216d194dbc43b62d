#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <span>
#include <vector>

#include "common/data/column.h"
#include "common/data/deltas.h"

namespace livegrid::processor {

// A row's place in its columns.
using Slot = uint32_t;
inline constexpr Slot kNoSlot = ~Slot{0};

using Cell = Deltas::Cell;

// Rows by key, held by column. A row keeps its slot until it is erased.
class RowSet {
 public:
  struct Key {
    explicit Key(std::span<const Cell> values);

    std::span<const Cell> cells;
    uint64_t hash = 0;
  };

  // `key` are places among `types`.
  RowSet(std::span<const DataType> types, std::vector<uint32_t> key);
  RowSet(const RowSet&) = delete;
  RowSet& operator=(const RowSet&) = delete;

  size_t size() const { return index_.size(); }
  uint32_t slots() const { return static_cast<uint32_t>(hashes_.size()); }
  std::span<const Column> columns() const { return columns_; }
  std::span<const uint32_t> key() const { return key_; }
  std::span<const uint64_t> hashes() const { return hashes_; }

  Slot Find(const Key& key) const;
  // Two steps, some time apart, that take the cache misses out of finding and changing a row. The
  // second gives the slot that the row probably has, or kNoSlot.
  void PrefetchIndex(const Key& key) const { index_.prefetch(key); }
  Slot PrefetchRow(const Key& key) const;
  // `row` has a cell for each column, and a key that is new.
  Slot Add(const Key& key, std::span<const Cell> row);
  void Set(Slot slot, size_t column, Cell cell) {
    columns_[column].Set(slot, *cell.column, cell.index);
  }
  void Erase(Slot slot);

 private:
  // Equal to any key whose hash the index cannot tell from this.
  struct Likely {
    uint64_t hash = 0;
  };
  // The index holds only slots, and reads their keys from the columns.
  struct SlotHash {
    using is_transparent = void;
    size_t operator()(Slot slot) const { return rows->hashes_[slot]; }
    size_t operator()(const Key& key) const { return key.hash; }
    size_t operator()(Likely key) const { return key.hash; }
    const RowSet* rows;
  };
  struct SlotEqual {
    using is_transparent = void;
    bool operator()(Slot a, Slot b) const { return a == b; }
    bool operator()(Slot slot, const Key& key) const;
    bool operator()(Slot /*slot*/, Likely /*key*/) const { return true; }
    const RowSet* rows;
  };

  std::vector<Column> columns_;
  std::vector<uint32_t> key_;
  std::vector<uint64_t> hashes_;
  std::vector<Slot> free_;
  absl::flat_hash_set<Slot, SlotHash, SlotEqual> index_{0, SlotHash{this}, SlotEqual{this}};
};

}  // namespace livegrid::processor
