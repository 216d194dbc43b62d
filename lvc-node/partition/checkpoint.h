#pragma once

#include <optional>
#include <vector>

#include "common/base/buffer.h"
#include "common/base/executor.h"
#include "common/base/status.h"
#include "lvc-node/partition/epoch_history.h"
#include "lvc-node/partition/receipts.h"
#include "lvc-node/partition/tables.h"

namespace livegrid::node {

// A whole partition as it was after one record, to be saved a piece at a time on any thread.
class Checkpoint {
 public:
  // `time` is that of the record.
  Checkpoint(Sequence sequence, Time time, const EpochHistory& epochs, const Receipts& receipts,
             const Tables& tables);

  Sequence sequence() const { return sequence_; }
  // Nothing after the last. Each chunk is let go as it is encoded, so writers stop copying it.
  std::optional<Buffer> NextPiece();

  // Loads one piece into a partition that started empty. False if it is of a dropped table.
  static absl::StatusOr<bool> Restore(const Buffer& piece, Time& time, EpochHistory& epochs,
                                      Receipts& receipts, Tables& tables);

 private:
  struct TableChunk {
    TableId table{};
    std::shared_ptr<const Chunk> rows;
    std::vector<Time> written;  // If the table has a TTL.
  };

  Sequence sequence_;
  std::optional<Buffer> receipts_;
  std::vector<TableChunk> chunks_;
};

}  // namespace livegrid::node
