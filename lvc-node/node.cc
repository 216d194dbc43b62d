#include "lvc-node/node.h"

#include <optional>
#include <utility>

#include "lvc-node/cluster_role.h"
#include "lvc-node/replica/replica_loader.h"

namespace livegrid::node {

Node::Node(NodeId self, ClusterMapPtr map, NodeContext context)
    : context_(std::move(context)),
      replicas_(self, map),
      map_waiters_(map->version),
      pipeline_(context_, replicas_,
                {.on_more_to_send =
                     [this] {
                       if (cluster_) cluster_->replicator().Wake();
                     },
                 .on_commit = [this] { OnCommit(); },
                 .on_disk_hung = [this](const absl::Status& cause) { OnDiskHung(cause); }}),
      checkpointer_(context_, replicas_, pipeline_,
                    [this] { return cluster_ && cluster_->replicator().NeedsOldRecords(); }),
      expirer_(context_, replicas_, pipeline_),
      writes_(context_, replicas_, map_waiters_, pipeline_, expirer_),
      reads_(context_, replicas_, map_waiters_, pipeline_),
      membership_(context_, self, std::move(map),
                  {.on_map = [this](ClusterMapPtr next) { SetMap(std::move(next)); },
                   .on_cast_out = [this](const absl::Status& cause) { Halt(cause); }}),
      beat_(context_.loop, [this] { Beat(); }) {
  if (context_.cluster == nullptr) return;
  cluster_ = std::make_unique<ClusterRole>(context_, replicas_, pipeline_, membership_, reads_);
}

Node::~Node() = default;

absl::StatusOr<std::unique_ptr<Node>> Node::Start(NodeId self, ClusterMapPtr map,
                                                  NodeContext context) {
  std::unique_ptr<Node> node(new Node(self, std::move(map), std::move(context)));
  LG_RETURN_IF_ERROR(node->Recover());
  node->OnRolesChanged();
  node->beat_.Pull();
  node->membership_.Begin();
  return node;
}

// With a journal of its own a node has a replica of every partition, though most may be empty.
absl::Status Node::Recover() {
  for (PartitionId id{}; Raw(id) < map()->partitions.size(); id = Next(id)) {
    if (!cluster_ && map()->PrimaryOf(id) != replicas_.self()) continue;
    ReplicaLoader loader(context_.journal, id, map(), context_.tuning);
    std::optional<ReplicaLoader::Result> loaded;
    while (!loaded) loaded = loader.Step();
    LG_ASSIGN_OR_RETURN(std::unique_ptr<Replica> replica, *std::move(loaded));
    LG_RETURN_IF_ERROR(replicas_.Put(std::move(replica), context_.loop.Now()));
  }
  return absl::OkStatus();
}

void Node::Leave(Task done) {
  cluster_ ? cluster_->Leave(std::move(done)) : context_.loop.Post(std::move(done));
}

absl::Status Node::Readiness() { return cluster_ ? cluster_->Readiness() : absl::OkStatus(); }

// Events.

void Node::SetMap(ClusterMapPtr next) {
  pipeline_.Seal();
  const absl::Status status = replicas_.SetMap(std::move(next), context_.loop.Now());
  if (!status.ok()) return Halt(status);
  OnRolesChanged();
  map_waiters_.Reach(map()->version);
}

void Node::OnRolesChanged() {
  if (cluster_) cluster_->OnRolesChanged();
  pipeline_.Commit();
}

void Node::OnCommit() {
  expirer_.SetAlarm();
  writes_.Resume();
  if (cluster_) cluster_->steward().OnProgress();
}

// Its lease would keep the followers from taking over. Without any, the disk is all there is.
void Node::OnDiskHung(const absl::Status& cause) {
  if (cluster_ && map()->replicas > 1) return Halt(cause);
  context_.ReportFault("write the journal", cause);
}

void Node::Beat() {
  beat_.PullAt(context_.loop.Now() + limits::kHeartbeatInterval);
  pipeline_.Beat();
  map_waiters_.Beat();
  gauges_.Update(replicas_, writes_.waiting_bytes());
  if (cluster_) cluster_->Beat();
}

void Node::Halt(const absl::Status& cause) {
  Require(cluster_ != nullptr, Message(cause));
  cluster_->Halt(cause);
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
    if (cluster_ && cluster_->IsReloading(id)) {
      return done(Unavailable("it is reloading partition {}", Raw(id)));
    }
    const Replica* replica = replicas_.Find(id);
    if (replica == nullptr || replica->logged() == Sequence{}) continue;
    stored.push_back({id, replica->Epochs().last(), replica->logged()});
  }
  done(std::move(stored));
}

void Node::NewerMap(MapVersion than, Callback<absl::StatusOr<ClusterMapPtr>> done) {
  done(map()->version > than ? map()->With({}) : nullptr);
}

// For primaries.

absl::StatusOr<ReplicaApi*> Node::AsFollower() {
  if (ReplicaApi* receiver = cluster_ ? cluster_->receiver() : nullptr) return receiver;
  return Unavailable("this node follows no other");
}

void Node::Align(AlignRequest request, Callback<absl::StatusOr<AlignResponse>> done) {
  const absl::StatusOr<ReplicaApi*> follower = AsFollower();
  follower.ok() ? (*follower)->Align(std::move(request), std::move(done)) : done(follower.status());
}

void Node::Append(AppendRequest request, Callback<absl::StatusOr<AppendResponse>> done) {
  const absl::StatusOr<ReplicaApi*> follower = AsFollower();
  follower.ok() ? (*follower)->Append(std::move(request), std::move(done))
                : done(follower.status());
}

void Node::Copy(CopyRequest request, Callback<absl::Status> done) {
  const absl::StatusOr<ReplicaApi*> follower = AsFollower();
  follower.ok() ? (*follower)->Copy(std::move(request), std::move(done)) : done(follower.status());
}

}  // namespace livegrid::node
