#pragma once

#include "lvc-node/commit/commit_pipeline.h"
#include "lvc-node/replication/copy_sink.h"
#include "lvc-node/replication/rebuilder.h"

namespace livegrid::node {

// A node's side of its primaries. Any call may be a late one from a connection that has since been
// replaced, so none drops what a later call of the same tenure has been promised.
class Receiver final : public ReplicaApi {
 public:
  // `on_broken` hears of a committed record that cannot be applied.
  Receiver(Executor& loop, Replicas& replicas, CommitPipeline& pipeline, Rebuilder& rebuilder,
           CopySink& copies, Callback<absl::Status> on_broken);

  void Align(AlignRequest request, Callback<absl::StatusOr<AlignResponse>> done) override;
  void Append(AppendRequest request, Callback<absl::StatusOr<AppendResponse>> done) override;
  void Copy(CopyRequest request, Callback<absl::Status> done) override;

 private:
  absl::StatusOr<Replica*> FindFollowing(const Tenure& tenure) const;
  bool IsInSync(PartitionId partition) const;
  bool Take(AppendRequest::Part& part);
  void Apply();

  Replicas& replicas_;
  CommitPipeline& pipeline_;
  Rebuilder& rebuilder_;
  CopySink& copies_;
  Callback<absl::Status> on_broken_;
  Trigger apply_;
};

}  // namespace livegrid::node
