#pragma once

#include <absl/container/flat_hash_set.h>

#include <string_view>

#include "lvc-node/commit/commit_pipeline.h"
#include "lvc-node/node_context.h"

namespace livegrid::node {

// Keeps recovery short and the journal within its retention. A partition is saved when what a
// checkpoint would free outweighs its rows, so checkpoints at most double what is written, or when
// it holds up trimming. One is saved at a time, on the helper, while writes go on.
class Checkpointer {
 public:
  // While `needs_old_records`, up to limits::kHeldJournalBytes more of the journal are kept.
  Checkpointer(const NodeContext& context, const Replicas& replicas, CommitPipeline& pipeline,
               absl::AnyInvocable<bool()> needs_old_records);

 private:
  struct Save;

  void Review();
  Replica* MostOverdue() const;
  void StartSave(Replica& replica);
  void Write(Save save);
  void Trim();
  void Finish(std::string_view job, const absl::Status& status, bool more_to_do);

  const NodeContext& context_;
  const Replicas& replicas_;
  CommitPipeline& pipeline_;
  absl::AnyInvocable<bool()> needs_old_records_;
  absl::flat_hash_set<PartitionId> blocking_trim_;
  Trigger review_;
  Lifetime lifetime_;
};

}  // namespace livegrid::node
