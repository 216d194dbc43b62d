#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <span>
#include <vector>

#include "lvc-node/node_context.h"
#include "lvc-node/partition/partition.h"

namespace livegrid::node {

// Takes a node's partitions from open records to committed ones, all in one tick: seal, make
// durable, publish, release. While one tick is on the disk the next one collects.
class CommitPipeline {
 public:
  CommitPipeline(const NodeContext& context, Callback<std::span<const ChangeRecord>> on_commit);

  void Add(std::unique_ptr<Partition> partition);
  // Null if this node does not hold it.
  Partition* Find(PartitionId id) const {
    return Raw(id) < by_id_.size() ? by_id_[Raw(id)].get() : nullptr;
  }
  std::span<Partition* const> partitions() const { return partitions_; }

  // Call after executing on any partition.
  void Schedule();
  // Closes every open record, so that each partition's tables are at a sequence of their own.
  void Seal();
  // Runs `output` once the heads of `partitions`, as they are now, are committed.
  static void AfterCommit(std::span<Partition* const> partitions, Task output);

  // Whether the disk or the gateways are so far behind that nothing more should be executed.
  bool IsFull() const {
    return context_.bus.Congested() || uncommitted_bytes() > limits::kUncommittedBytes;
  }

 private:
  size_t uncommitted_bytes() const;
  void Flush();
  void Commit(std::vector<ChangeRecord> records);
  void Heartbeat();

  const NodeContext& context_;
  Callback<std::span<const ChangeRecord>> on_commit_;
  std::vector<std::unique_ptr<Partition>> by_id_;
  std::vector<Partition*> partitions_;

  std::vector<ChangeRecord> sealed_;  // Waiting for the disk.
  size_t sealed_bytes_ = 0;           // Of those and the ones on their way to it.
  bool writing_ = false;
  Time last_write_;
  Trigger flush_;
  Trigger heartbeat_;
  Lifetime lifetime_;
};

}  // namespace livegrid::node
