#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "common/data/change_record.h"
#include "processor/host/row_set.h"

namespace livegrid::processor {

// The net change of one row between two steps. Its kind is never kExpire.
struct RowChange {
  Slot slot = 0;
  uint32_t before = 0;  // Its row in Mirror::before(), unless it is an add.
  ChangeKind kind = ChangeKind::kAdd;
};

// A query's rows, and how they have changed since the last step. A row keeps its slot for as long
// as it exists. During a step a removed row can still be read, and its slot is not used again.
class Mirror {
 public:
  struct Found {
    Slot slot = kNoSlot;
    uint64_t hash = 0;  // Of the key, whether or not a row has it. Equal to hashes()[slot].
  };

  // `key` are places among `types`.
  Mirror(std::span<const DataType> types, std::vector<uint32_t> key);

  // For a job, during a step.
  // By slot: the columns that were asked for, then the rest of the key.
  std::span<const ColumnView> columns() const { return views_; }
  std::span<const ColumnView> before() const { return before_views_; }
  std::span<const uint32_t> key() const { return rows_.key(); }
  uint32_t slots() const { return rows_.slots(); }
  std::span<const uint8_t> holds() const { return holds_; }  // By slot: 1 if it has a row.
  std::span<const uint64_t> hashes() const { return rows_.hashes(); }
  // `key` has the key's columns, in order and with exactly their types.
  Found Find(std::span<const ColumnView> key, uint32_t row) const;

  // Between steps. A cell without a column is left as it is; a new row has them all.
  void Put(const RowSet::Key& key, std::span<const Cell> row);
  void Remove(const RowSet::Key& key);
  // For either of those, in the steps of Subscriber::Prefetch.
  void Prefetch(const RowSet::Key& key, int step) const;

  // The first has no changes, since no job has seen the rows before it.
  std::span<const RowChange> BeginStep();
  void EndStep();
  std::vector<RowChange> AllAsAdds() const;
  size_t largest_column_bytes() const;

  // A job's own writes, during a step, which are not changes.
  void Overwrite(Slot slot, size_t column, Cell cell);
  void Withdraw(Slot slot);

 private:
  void Note(Slot slot, bool existed);
  bool Differs(const RowChange& change) const;

  RowSet rows_;
  std::vector<uint8_t> holds_;
  std::vector<uint8_t> noted_;  // By slot: whether it is in `changes_`.
  std::vector<RowChange> changes_;
  std::vector<Column> before_;
  std::vector<Slot> leaving_;  // To be erased when the step ends.
  std::vector<ColumnView> views_;
  std::vector<ColumnView> before_views_;
  bool noting_ = false;
};

}  // namespace livegrid::processor
