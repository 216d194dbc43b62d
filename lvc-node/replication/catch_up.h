#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "lvc-node/node_context.h"
#include "lvc-node/replica/replicas.h"
#include "lvc-node/replication/copy_source.h"

namespace livegrid::node {

// Brings one follower to where the primary's memory has the rest: aligns their logs, then sends old
// records from the journal, or first a copy if the journal no longer reaches back that far. After
// any failure it starts again. It is over when the follower is live, ahead or no longer wanted.
class CatchUp {
 public:
  // Among all of one node's.
  struct Shared {
    const NodeContext& context;
    Replicas& replicas;
    Trigger& on_over;
    CatchUpId last_id{};
    size_t transfers = 0;       // Of those that nothing waits for.
    std::vector<Task> waiting;  // For one of those to end.
    Time paced_until;
  };

  CatchUp(Shared& shared, Tenure tenure, Follower& follower);
  ~CatchUp() { EndTransfer(); }

  bool IsOver() const;
  bool NeedsOldRecords() const { return due_.has_value(); }
  // Call now and then.
  void Tend();

 private:
  using Records = absl::StatusOr<std::vector<ChangeRecord>>;

  // Null once it is over, in which case every step does nothing.
  Follower* FindFollower() const;
  template <typename Step>
  auto Then(Step step);
  // It must not be over.
  Replica& replica() const { return *shared_.replicas.Find(tenure_); }
  ReplicaApi& peer() const { return shared_.context.cluster->peers.FindPeer(node_); }

  void Align();
  void OnAligned(Follower& follower, const AlignResponse& answer);
  void Retry();
  void NoteUnreadable(const absl::Status& cause) const;
  bool HoldsUpWrites(const Follower& follower) const;
  bool BeginTransfer(Follower& follower);
  void AwaitTurn();
  void EndTransfer();
  Time Pace(const Follower& follower, size_t bytes);
  void At(Time when, Task task);

  void Advance(Follower& follower);
  void SendRecords(const Follower& follower, std::vector<ChangeRecord> records);

  void BeginCopy(const Follower& follower);
  void ReadCopyStep();
  void SendCopyStep(const Follower& follower, CopyRequest request);

  Shared& shared_;
  Tenure tenure_;
  NodeId node_;
  CatchUpId id_;
  bool over_ = false;
  bool diverged_ = false;
  Sequence paced_through_{};  // What was written later is sent at once, or it might never end.
  bool awaits_turn_ = false;
  bool holds_turn_ = false;
  std::optional<Time> due_;  // Set during a transfer: when its present step should have ended.
  Duration retry_delay_{};
  std::shared_ptr<CopySource> source_;
  Lifetime lifetime_;
};

}  // namespace livegrid::node
