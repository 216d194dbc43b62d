#pragma once

#include <memory>
#include <span>
#include <vector>

#include "common/api/node_api.h"
#include "lvc-node/commit/commit_pipeline.h"
#include "lvc-node/map_waiters.h"
#include "lvc-node/reads/scan_watch.h"

namespace livegrid::node {

// Answers a gateway's reads, once the node's map is as new as the gateway's. The calls are those of
// NodeApi.
class ReadService {
 public:
  ReadService(const NodeContext& context, const Replicas& replicas, MapWaiters& map_waiters,
              CommitPipeline& pipeline)
      : context_(context), replicas_(replicas), map_waiters_(map_waiters), pipeline_(pipeline) {}

  std::unique_ptr<ScanStream> Scan(ScanRequest request);
  void ReadLog(LogRequest request, Callback<absl::StatusOr<std::vector<ChangeRecord>>> done);
  void Heads(HeadsRequest request, Callback<absl::StatusOr<NodeHeads>> done);

  bool has_open_scans() const { return !scans_.empty(); }

 private:
  using Records = absl::StatusOr<std::vector<ChangeRecord>>;

  void ServeLog(LogRequest request, Callback<Records> done);
  absl::Status KeepServable(LogRequest& request) const;
  void NoteDamage(std::span<const LogRequest::Range> ranges, const absl::Status& cause);
  void ServeHeads(const HeadsRequest& request, Callback<absl::StatusOr<NodeHeads>> done);

  const NodeContext& context_;
  const Replicas& replicas_;
  MapWaiters& map_waiters_;
  CommitPipeline& pipeline_;
  ScanWatch scans_{context_, replicas_};
  Lifetime lifetime_;
};

}  // namespace livegrid::node
