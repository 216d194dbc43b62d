#pragma once

#include <span>
#include <vector>

#include "lvc-node/node_context.h"
#include "lvc-node/replica/replicas.h"

namespace livegrid::node {

// Takes a node's replicas from open records to committed ones, all in one tick: seal, make durable
// here and on the followers, publish, release. While one tick is on the disk the next one collects.
// The records that the node is sent as a follower share its ticks, and so its syncs.
class CommitPipeline {
 public:
  struct Listeners {
    Task on_more_to_send;  // There may be records or a round for the followers.
    Task on_commit;        // Watermarks may have moved.
    // One tick has been on the disk for limits::kNodeHang. The primaries stall until it is done.
    Callback<absl::Status> on_disk_hung;
  };

  CommitPipeline(const NodeContext& context, Replicas& replicas, Listeners listeners);

  // Call after executing on any partition.
  void Schedule();
  // Closes every open record, so that each partition's tables are at a sequence of their own.
  void Seal();
  // Runs `output` once the heads of these primaries, as they are now, are committed, or with the
  // first reason why one will not be.
  void AfterCommit(std::span<Replica* const> primaries, Callback<absl::Status> output);
  // Call when the followers or their progress have changed.
  void Commit();

  // For a follower. The record follows the replica's last.
  void Log(Replica& replica, ChangeRecord record);
  // Runs `task` once everything logged so far is durable, which may be at once.
  void AfterDurable(Task task);

  // Whether the disks or the gateways are so far behind that nothing more should be executed.
  bool IsFull() const;
  // Every limits::kHeartbeatInterval. Publishes a heartbeat, and fails the outputs of the primaries
  // that have stalled.
  void Beat();

 private:
  bool IsDiskHung() const;
  void Flush();
  void OnDurable(std::span<const ChangeRecord> records);

  const NodeContext& context_;
  Replicas& replicas_;
  Listeners listeners_;

  std::vector<ChangeRecord> unwritten_;
  std::vector<Task> after_unwritten_;
  bool writing_ = false;
  int64_t beats_writing_ = 0;
  std::vector<Task> after_writing_;
  Time last_write_;
  Trigger flush_;
  Lifetime lifetime_;
};

}  // namespace livegrid::node
