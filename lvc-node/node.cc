#include "lvc-node/node.h"

#include "lvc-node/cluster_role.h"
#include "lvc-node/placement/readiness.h"
#include "lvc-node/replica/replica_loader.h"

namespace livegrid::node {

Node::Node(NodeId self, ClusterMapPtr map, NodeContext context)
    : context_(std::move(context)),
      replicas_(self, map),
      pipeline_(context_, replicas_,
                {.on_news =
                     [this] {
                       if (cluster_) cluster_->replicator.Wake();
                     },
                 .on_commit =
                     [this] {
                       expirer_.SetAlarm();
                       writes_.Resume();
                       if (cluster_) cluster_->steward.OnProgress();
                     }}),
      expirer_(context_, replicas_, pipeline_),
      writes_(context_, replicas_, pipeline_, expirer_),
      reads_(context_, replicas_, pipeline_),
      checkpointer_(context_, replicas_, pipeline_,
                    [this] { return cluster_ && cluster_->replicator.NeedsOldRecords(); }),
      heartbeat_(context_.loop, [this] { Heartbeat(); }),
      from_coordinator_(std::move(map)),
      member_{self, from_coordinator_->FindNode(self)->name, ClusterMember::Phase::kStarting} {
  if (context_.cluster == nullptr) return;
  cluster_ = std::make_unique<ClusterRole>(
      context_, replicas_, pipeline_, [this](auto replica) { PutBack(std::move(replica)); },
      [this](const absl::Status& cause) { Halt(cause); });
}

Node::~Node() = default;

absl::StatusOr<std::unique_ptr<Node>> Node::Start(NodeId self, ClusterMapPtr map,
                                                  NodeContext context) {
  std::unique_ptr<Node> node(new Node(self, std::move(map), std::move(context)));
  Coordinator& coordinator = node->context_.coordinator;
  node->lease_ = coordinator.Enlist(node->member_);
  LG_RETURN_IF_ERROR(node->Recover());
  node->OnRolesChanged(absl::OkStatus());
  node->heartbeat_.Pull();
  node->watch_ = coordinator.Watch(node->context_.loop, [&started = *node](ClusterMapPtr next) {
    started.OnCoordinatorMap(std::move(next));
  });
  node->SetPhase(ClusterMember::Phase::kRunning);
  return node;
}

void Node::SetPhase(ClusterMember::Phase phase) {
  member_.phase = phase;
  lease_->Update(member_);
}

// With a journal of its own a node has a replica of every partition, though most may be empty.
absl::Status Node::Recover() {
  for (PartitionId id{}; Raw(id) < map()->partitions.size(); id = Next(id)) {
    if (!cluster_ && map()->PrimaryOf(id) != replicas_.self()) continue;
    std::unique_ptr<Replica> replica;
    for (ReplicaLoader loader(context_.journal, id, map(), context_.tuning); !replica;) {
      LG_ASSIGN_OR_RETURN(replica, loader.Step());
    }
    LG_RETURN_IF_ERROR(replicas_.Put(std::move(replica), context_.loop.Now()));
  }
  return absl::OkStatus();
}

// Maps and roles.

void Node::OnCoordinatorMap(ClusterMapPtr next) {
  if (!halted_.ok()) return;
  if (cluster_) {
    if (const absl::Status lost = next->CheckFollows(*from_coordinator_); !lost.ok()) {
      return Halt(lost);
    }
  }
  from_coordinator_ = std::move(next);
  const ClusterMapPtr newest =
      from_coordinator_->version < map()->version ? map() : from_coordinator_;
  SetMap(*newest, from_coordinator_->members);
}

void Node::Learn(ClusterMapPtr next) {
  if (halted_.ok() && next->version > map()->version && next->CheckFollows(*map()).ok()) {
    SetMap(*next, from_coordinator_->members);
  }
}

void Node::SetMap(const ClusterMap& next, const std::vector<ClusterMember>& members) {
  ClusterMapPtr merged = next.With(members);
  if (cluster_) {
    const NodeEntry* entry = merged->FindNode(replicas_.self());
    if (entry == nullptr) {
      return Halt(FailedPrecondition("this node was forgotten; start it again to rejoin the grid"));
    }
    if (entry->incarnation != map()->FindNode(replicas_.self())->incarnation) {
      return Halt(FailedPrecondition("a copy of this node's data directory has been started at {}",
                                     Excerpt(entry->address)));
    }
    if (merged->version != map()->version) context_.cluster->remember(merged);
    pipeline_.Seal();
  }
  OnRolesChanged(replicas_.SetMap(std::move(merged), context_.loop.Now()));
}

void Node::PutBack(absl::StatusOr<std::unique_ptr<Replica>> replica) {
  if (!halted_.ok()) return;
  OnRolesChanged(replica.ok() ? replicas_.Put(*std::move(replica), context_.loop.Now())
                              : replica.status());
}

void Node::OnRolesChanged(const absl::Status& status) {
  if (!status.ok()) return Halt(status);
  if (cluster_) {
    context_.cluster->peers.SetMap(map());
    cluster_->rebuilder.AbandonOrphanedCopies();
    cluster_->steward.Wake();
    cluster_->replicator.Wake();
    pipeline_.Schedule();
  }
  pipeline_.Commit();
  reads_.Resume();
}

// A partition is in the heartbeat only while its followers confirm that this is its primary.
void Node::Heartbeat() {
  if (!halted_.ok()) return;
  heartbeat_.PullAt(context_.loop.Now() + limits::kHeartbeatInterval);
  if (cluster_) pipeline_.Seal();  // No round is sent for an open record.
  Publication publication{.history = map()->history};
  for (Replica* replica : replicas_.led()) {
    Leadership& lead = *replica->lead();
    const bool confirmed = lead.Beat();
    if (lead.stalled()) {
      lead.FailHeld(lead.WhyStalled(*map()));
    } else if (confirmed && replica->committed() >= replica->inherited()) {
      publication.heads.push_back({replica->id(), replica->committed()});
    }
  }
  context_.bus.Publish(std::move(publication));
  gauges_.Update(replicas_, writes_.waiting_bytes());
  if (!cluster_) return;
  // Its lease would keep the followers from taking over.
  if (pipeline_.Beat() > limits::kNodeHang && map()->replicas > 1) {
    return Halt(DeadlineExceeded("the disk has not answered within the limit of {} s",
                                 limits::kNodeHang.count()));
  }
  pipeline_.Commit();
  cluster_->replicator.Wake();
  cluster_->steward.Wake();
  rejoined_ = rejoined_ || CheckRejoined(replicas_).ok();
  FinishLeavingIfDue();
}

void Node::Halt(const absl::Status& cause) {
  if (!halted_.ok()) return;
  Require(cluster_ != nullptr, Message(cause));
  halted_ = cause;
  pipeline_.Seal();
  replicas_.StepDownFromAll(Unavailable("the node has halted: {}", Message(cause)));
  cluster_->steward.Stop();
  lease_.reset();
  context_.cluster->halt(cause);
}

// Stopping.

void Node::Leave(Task done) {
  if (!cluster_ || !halted_.ok()) return context_.loop.Post(std::move(done));
  on_left_ = std::move(done);
  leaving_since_ = context_.loop.Now();
  SetPhase(ClusterMember::Phase::kLeaving);
  cluster_->steward.Leave();
}

void Node::FinishLeavingIfDue() {
  if (!on_left_) return;
  const Duration waited = context_.loop.Now() - leaving_since_;
  const bool unheard = waited > limits::kLease && !map()->IsIn(member_.phase, replicas_.self());
  if (unheard || waited + limits::kHeartbeatInterval >= limits::kHandOverTime ||
      (cluster_->steward.HasHandedOver() && !reads_.has_open_scans())) {
    context_.loop.Post(std::exchange(on_left_, nullptr));
  }
}

absl::Status Node::Readiness() {
  LG_RETURN_IF_ERROR(halted_);
  if (member_.phase == ClusterMember::Phase::kLeaving) return Unavailable("stopping");
  rejoined_ = rejoined_ || !cluster_ || CheckRejoined(replicas_).ok();
  return rejoined_ ? CheckCaughtUp(replicas_) : CheckRejoined(replicas_);
}

// For gateways.

void Node::Write(WriteRequest request, Callback<absl::StatusOr<WriteOutcome>> done) {
  writes_.Push(std::move(request), std::move(done));
}

std::unique_ptr<ScanStream> Node::Scan(ScanRequest request) {
  return reads_.Scan(std::move(request));
}

void Node::ReadLog(LogRequest request, Callback<absl::StatusOr<std::vector<ChangeRecord>>> done) {
  reads_.ReadLog(std::move(request), std::move(done));
}

void Node::Heads(HeadsRequest request, Callback<absl::StatusOr<NodeHeads>> done) {
  reads_.Heads(std::move(request), std::move(done));
}

void Node::Inventory(Callback<absl::StatusOr<std::vector<StoredReplica>>> done) {
  std::vector<StoredReplica> stored;
  for (PartitionId id{}; Raw(id) < map()->partitions.size(); id = Next(id)) {
    const Replica* replica = replicas_.Find(id);
    if (replica == nullptr && cluster_ && !cluster_->rebuilder.IsCopying(id)) {
      return done(Unavailable("it is reloading partition {}", Raw(id)));
    }
    if (replica == nullptr || replica->logged() == Sequence{}) continue;
    stored.push_back({id, replica->Epochs().last(), replica->logged()});
  }
  done(std::move(stored));
}

void Node::NewerMap(MapVersion than, Callback<absl::StatusOr<ClusterMapPtr>> done) {
  done(map()->version > than ? map()->With({}) : nullptr);
}

// For primaries.

absl::Status Node::CheckFollowing() const {
  return cluster_ && halted_.ok() ? absl::OkStatus() : Unavailable("this node follows no other");
}

void Node::Align(AlignRequest request, Callback<absl::StatusOr<AlignResponse>> done) {
  if (const absl::Status status = CheckFollowing(); !status.ok()) return done(status);
  cluster_->receiver.Align(std::move(request), std::move(done));
}

void Node::Append(AppendRequest request, Callback<absl::StatusOr<AppendResponse>> done) {
  if (const absl::Status status = CheckFollowing(); !status.ok()) return done(status);
  cluster_->receiver.Append(std::move(request), std::move(done));
}

void Node::Copy(CopyRequest request, Callback<absl::Status> done) {
  if (const absl::Status status = CheckFollowing(); !status.ok()) return done(status);
  cluster_->receiver.Copy(std::move(request), std::move(done));
}

}  // namespace livegrid::node
