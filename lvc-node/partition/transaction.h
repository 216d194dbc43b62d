#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "common/base/status.h"
#include "lvc-node/partition/table_writer.h"

namespace livegrid::node {

// Several writes, all or nothing. Each takes effect in its table at once, so later ones see it.
// Commit records only the net difference for each row: no one learns of a state in between.
// One object serves for one transaction after another, so that small ones allocate nothing.
class Transaction {
 public:
  // Commit or RollBack ends it. It may change `most_bytes` of rows.
  void Begin(Stamp stamp, size_t most_bytes) {
    stamp_ = stamp;
    most_bytes_ = most_bytes;
  }
  // After an error, call RollBack.
  absl::Status Write(TableWriter& table, const RowWrite& write);
  void Commit();
  void RollBack();

  // That were written or removed since Begin, changed or not.
  uint64_t rows() const { return rows_; }

 private:
  // Rows as they were when first written. One that did not exist has only its key.
  struct Originals {
    // Returns whether the key is new. If so, its row must be the next to be appended.
    bool AddKey(const RowSource& source, uint32_t row);

    TableWriter* writer = nullptr;  // Null while these are spare.
    std::vector<Column> rows;
    std::vector<bool> existed;
    std::vector<Time> written;  // If the table has a TTL.
    // A key whose hash is taken has the next free number.
    absl::flat_hash_map<uint64_t, uint32_t> row_by_hash;
  };

  Originals& OriginalsOf(TableWriter& table);
  std::span<Originals> InUse() { return std::span(tables_).first(in_use_); }
  void End();
  void Remember(TableWriter& table, const RowWrite& write, Slot slot);
  void CommitUpdate(Originals& originals, const RowSource& source, uint32_t row, Slot slot) const;

  Stamp stamp_;
  size_t most_bytes_ = 0;
  std::vector<Originals> tables_;
  size_t in_use_ = 0;  // The first so many, in the order of their first writes.
  uint64_t rows_ = 0;
  size_t bytes_ = 0;  // Of the originals.
};

}  // namespace livegrid::node
