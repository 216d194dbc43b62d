#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "gateway/routing/primaries.h"
#include "gateway/routing/write_router.h"

namespace livegrid::gateway {

// Makes the nodes look like one: it splits a request among the primaries that the cluster map names
// and joins their answers.
class Router {
 public:
  struct OpenScan {
    std::vector<PartitionId> partitions;
    std::unique_ptr<ScanStream> stream;
  };
  using OnHeads = std::function<void(std::span<const PartitionId> asked,
                                     const absl::StatusOr<NodeHeads>& answer)>;

  Router(Executor& executor, NodeDirectory& nodes, ClusterMapPtr map, Counters& counters,
         uint64_t seed);

  Executor& executor() const { return executor_; }
  const ClusterMap& map() const { return *primaries_.map(); }
  void SetMap(ClusterMapPtr map);

  // Set while no node answers, when the map may be older than what clients have been told.
  void SetOutOfTouch(bool out_of_touch) { out_of_touch_ = out_of_touch; }
  bool out_of_touch() const { return out_of_touch_; }
  // A refusal that rests on the catalogue, or kUnavailable if another gateway might know better.
  absl::Status VouchFor(const absl::Status& refusal) const;

  WriteRouter& writes() { return writes_; }
  // One stream for each node that has some of the request's partitions.
  std::vector<OpenScan> Scan(ScanRequest request);
  // Whatever the nodes that answer have; kUnavailable only if that is nothing.
  void ReadLog(const LogRequest& request, Callback<absl::StatusOr<std::vector<ChangeRecord>>> done);
  // At or past every write that was acknowledged before this call. It waits out a failover, for up
  // to limits::kPrimaryPatience.
  void Heads(Callback<absl::StatusOr<Position>> done);
  // Likewise, with all that the primaries say of their partitions.
  void Reports(Callback<absl::StatusOr<NodeHeads>> done);
  // Asks once. `on_answer` runs for each node.
  void AskHeads(const std::vector<PartitionId>& partitions, const OnHeads& on_answer);
  void ReportBacklog(double fullness);

  std::vector<PartitionId> AllPartitions() const;
  // Every partition at sequence 0.
  Position Origin() const { return {map().history, Position::Sequences(map().partitions.size())}; }

 private:
  struct HeadsCall;

  void GatherHeads(const std::shared_ptr<HeadsCall>& call, const std::vector<PartitionId>& wanted);

  Executor& executor_;
  Primaries primaries_;
  WriteRouter writes_;
  bool out_of_touch_ = false;
  Lifetime lifetime_;
};

}  // namespace livegrid::gateway
