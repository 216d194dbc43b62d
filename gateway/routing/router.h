#pragma once

#include <memory>
#include <vector>

#include "common/api/cluster_map.h"
#include "common/api/gateway_api.h"
#include "common/api/node_api.h"

namespace livegrid::gateway {

// Makes the nodes look like one: it splits a request among the primaries that the cluster map names
// and joins their answers. One node's failure fails the call.
class Router {
 public:
  Router(Executor& executor, NodeDirectory& nodes, ClusterMapPtr map)
      : executor_(executor), nodes_(nodes), map_(std::move(map)) {}

  const ClusterMap& map() const { return *map_; }
  void SetMap(ClusterMapPtr map) { map_ = std::move(map); }

  void Write(const Attempt& attempt, std::shared_ptr<const WriteWork> work,
             std::span<const WriteRequest::Link> links,
             Callback<absl::StatusOr<WriteOutcome>> done);
  // One stream for each node. It fills in the map's version and the partitions.
  std::vector<std::unique_ptr<ScanStream>> Scan(ScanRequest request);
  void ReadLog(const LogRequest& request, Callback<absl::StatusOr<std::vector<ChangeRecord>>> done);
  void Heads(Callback<absl::StatusOr<NodeHeads>> done);

  // Every partition at sequence 0.
  Position Origin() const {
    return {map_->history, std::vector<Sequence>(map_->partitions.size())};
  }
  Position PositionOf(const NodeHeads& heads) const;

 private:
  Executor& executor_;
  NodeDirectory& nodes_;
  ClusterMapPtr map_;
};

}  // namespace livegrid::gateway
