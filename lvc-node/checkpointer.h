#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <span>

#include "lvc-node/commit_pipeline.h"
#include "lvc-node/node_context.h"

namespace livegrid::node {

// Keeps recovery short and the journal within its retention. A partition is saved when its records
// since the last checkpoint outweigh its rows, so checkpoints at most double what is written, or
// when it holds up trimming. One is saved at a time, on the helper, while writes go on.
class Checkpointer {
 public:
  Checkpointer(const NodeContext& context, CommitPipeline& pipeline);

  // For every record that is committed, or replayed in recovery.
  void Count(std::span<const ChangeRecord> records);

 private:
  struct Debt {
    size_t bytes = 0;  // Of records since the last checkpoint.
    bool blocks_trim = false;
  };
  struct Save;

  void Review();
  Partition* MostOverdue();
  void StartSave(Partition& partition);
  static void ContinueSave(std::unique_ptr<Save> save);
  void Trim();
  void Finish(std::string_view job, const absl::Status& status, bool more_to_do);

  const NodeContext& context_;
  CommitPipeline& pipeline_;
  absl::flat_hash_map<PartitionId, Debt> debts_;
  Trigger review_;
  Lifetime lifetime_;
};

}  // namespace livegrid::node
