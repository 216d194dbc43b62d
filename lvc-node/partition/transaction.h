#pragma once

#include <absl/container/flat_hash_set.h>

#include <string>
#include <vector>

#include "common/base/status.h"
#include "lvc-node/partition/table_writer.h"

namespace livegrid::node {

// Several writes, all or nothing. Each takes effect in its table at once, so later ones see it.
// Commit records only the net difference for each row: no one learns of a state in between.
class Transaction {
 public:
  explicit Transaction(Stamp stamp) : stamp_(stamp) {}

  // After an error, call RollBack.
  absl::Status Write(TableWriter& table, const RowWrite& write);
  void Commit();
  void RollBack();

  // That were written or removed, changed or not.
  uint64_t rows() const { return rows_; }

 private:
  // Rows as they were when first written. One that did not exist has only its key.
  struct Originals {
    TableWriter* writer = nullptr;
    std::vector<Column> rows;
    std::vector<bool> existed;
    std::vector<Time> written;  // If the table has a TTL.
    absl::flat_hash_set<std::string> keys;
  };

  void Remember(TableWriter& table, const RowWrite& write, Slot slot);
  void CommitUpdate(Originals& originals, const RowSource& source, uint32_t row, Slot slot) const;

  Stamp stamp_;
  std::vector<Originals> tables_;
  uint64_t rows_ = 0;
  size_t bytes_ = 0;  // Of the originals.
};

}  // namespace livegrid::node
