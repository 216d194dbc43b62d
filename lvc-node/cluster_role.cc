#include "lvc-node/cluster_role.h"

#include <utility>

#include "lvc-node/placement/readiness.h"

namespace livegrid::node {

using Phase = ClusterMember::Phase;

ClusterRole::ClusterRole(const NodeContext& context, Replicas& replicas, CommitPipeline& pipeline,
                         Membership& membership, const ReadService& reads)
    : context_(context),
      replicas_(replicas),
      pipeline_(pipeline),
      membership_(membership),
      reads_(reads),
      replicator_(context, replicas, pipeline),
      rebuilder_(context, replicas, pipeline,
                 [this](auto replica) { PutBack(std::move(replica)); }),
      copies_(context, replicas, rebuilder_),
      receiver_(context.loop, replicas, pipeline, rebuilder_, copies_,
                [this](const absl::Status& cause) { Halt(cause); }),
      steward_(context, replicas, rebuilder_) {}

void ClusterRole::PutBack(absl::StatusOr<std::unique_ptr<Replica>> replica) {
  if (!halted_.ok()) return;
  const absl::Status status =
      replica.ok() ? replicas_.Put(*std::move(replica), context_.loop.Now()) : replica.status();
  if (!status.ok()) return Halt(status);
  OnRolesChanged();
  pipeline_.Commit();
}

void ClusterRole::OnRolesChanged() {
  context_.cluster->peers.SetMap(replicas_.map());
  copies_.AbandonOrphans();
  steward_.Wake();
  replicator_.Wake();
  pipeline_.Schedule();  // A new primary has opened a record.
}

void ClusterRole::Beat() {
  if (!halted_.ok()) return;
  pipeline_.Seal();  // No round is sent for an open record.
  replicator_.Wake();
  steward_.Wake();
  rejoined_ = rejoined_ || CheckRejoined(replicas_).ok();
  if (on_left_ && MayExit()) context_.loop.Post(std::exchange(on_left_, nullptr));
}

absl::Status ClusterRole::Readiness() {
  LG_RETURN_IF_ERROR(halted_);
  if (membership_.phase() == Phase::kLeaving) return Unavailable("stopping");
  if (!rejoined_) LG_RETURN_IF_ERROR(CheckRejoined(replicas_));
  rejoined_ = true;
  return CheckCaughtUp(replicas_);
}

void ClusterRole::Leave(Task done) {
  if (!halted_.ok()) return context_.loop.Post(std::move(done));
  on_left_ = std::move(done);
  leaving_since_ = context_.loop.Now();
  membership_.SetPhase(Phase::kLeaving);
  steward_.Leave();
}

bool ClusterRole::MayExit() const {
  const Duration waited = context_.loop.Now() - leaving_since_;
  const bool unheard =
      waited > limits::kLease && !replicas_.map()->IsIn(Phase::kLeaving, replicas_.self());
  return unheard || waited + limits::kHeartbeatInterval >= limits::kHandOverTime ||
         (steward_.HasHandedOver() && !reads_.has_open_scans());
}

void ClusterRole::Halt(const absl::Status& cause) {
  if (!halted_.ok()) return;
  halted_ = cause;
  pipeline_.Seal();
  replicas_.StepDownFromAll(Unavailable("the node has halted: {}", Message(cause)));
  steward_.Stop();
  membership_.End();
  context_.cluster->halt(cause);
}

}  // namespace livegrid::node
