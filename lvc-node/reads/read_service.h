#pragma once

#include <memory>
#include <vector>

#include "common/api/node_api.h"
#include "common/base/deadlines.h"
#include "lvc-node/commit/commit_pipeline.h"
#include "lvc-node/reads/slow_scans.h"

namespace livegrid::node {

// Answers a gateway's reads, once the node's map is as new as the gateway's. The calls are those of
// NodeApi.
class ReadService {
 public:
  ReadService(const NodeContext& context, Replicas& replicas, CommitPipeline& pipeline)
      : context_(context), replicas_(replicas), pipeline_(pipeline), deadlines_(context.loop) {}

  std::unique_ptr<ScanStream> Scan(ScanRequest request);
  void ReadLog(LogRequest request, Callback<absl::StatusOr<std::vector<ChangeRecord>>> done);
  void Heads(HeadsRequest request, Callback<absl::StatusOr<NodeHeads>> done);

  // Call when the map has advanced.
  void Resume();
  bool has_open_scans() const { return !scans_.empty(); }

 private:
  class OpenScan;
  using Records = absl::StatusOr<std::vector<ChangeRecord>>;
  struct MapWaiter {
    MapVersion version{};
    Task task;
  };

  void WhenMapReaches(MapVersion version, Task task);
  absl::Status KeepServable(LogRequest& request) const;
  void NoteDamage(std::span<const LogRequest::Range> ranges, const absl::Status& cause);
  void ReportHeads(const HeadsRequest& request, Callback<absl::StatusOr<NodeHeads>> done);

  const NodeContext& context_;
  Replicas& replicas_;
  CommitPipeline& pipeline_;
  Deadlines deadlines_;
  std::vector<MapWaiter> map_waiters_;
  SlowScans scans_{context_, replicas_};
  Lifetime lifetime_;
};

}  // namespace livegrid::node
