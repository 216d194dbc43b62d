#pragma once

#include <memory>
#include <optional>

#include "lvc-node/partition/journal.h"
#include "lvc-node/replica/replica.h"

namespace livegrid::node {

// Reads a replica from the journal a slice at a time: its checkpoint, then the records after that.
// Calls block. Nothing is appended to the partition meanwhile.
class ReplicaLoader {
 public:
  using Result = absl::StatusOr<std::unique_ptr<Replica>>;

  ReplicaLoader(const Journal& journal, PartitionId id, ClusterMapPtr map, const Tuning& tuning)
      : journal_(journal), id_(id), map_(std::move(map)), tuning_(tuning) {}

  // Nothing until it has ended.
  std::optional<Result> Step();

 private:
  absl::Status ReadSlice();
  absl::Status ReadPieces();
  absl::Status ReadRecords();

  const Journal& journal_;
  PartitionId id_;
  ClusterMapPtr map_;
  Tuning tuning_;
  std::unique_ptr<Partition> partition_;
  std::unique_ptr<Journal::CheckpointReader> checkpoint_;  // Until its last piece.
  Sequence saved_{};
};

}  // namespace livegrid::node
