#include "lvc-node/replication/receiver.h"

#include <utility>

namespace livegrid::node {

using Alignment = Replica::Alignment;
using Verdict = AlignResponse::Verdict;

Receiver::Receiver(Executor& loop, Replicas& replicas, CommitPipeline& pipeline,
                   Rebuilder& rebuilder, CopySink& copies, Callback<absl::Status> on_broken)
    : replicas_(replicas),
      pipeline_(pipeline),
      rebuilder_(rebuilder),
      copies_(copies),
      on_broken_(std::move(on_broken)),
      apply_(loop, [this] { Apply(); }) {}

absl::StatusOr<Replica*> Receiver::FindFollowing(const Tenure& tenure) const {
  if (!replicas_.Follows(tenure)) {
    return Unavailable("this node does not follow partition {} in epoch {}", Raw(tenure.partition),
                       Raw(tenure.epoch));
  }
  if (Replica* replica = replicas_.Find(tenure.partition)) return replica;
  return Unavailable("the replica of partition {} is being rebuilt", Raw(tenure.partition));
}

bool Receiver::IsInSync(PartitionId partition) const {
  return Contains((*replicas_.map())[partition].in_sync, replicas_.self());
}

void Receiver::Align(AlignRequest request, Callback<absl::StatusOr<AlignResponse>> done) {
  const auto [partition, epoch] = request.tenure;
  if (replicas_.Follows(request.tenure)) copies_.Abandon(partition);
  const absl::StatusOr<Replica*> found = FindFollowing(request.tenure);
  if (!found.ok()) return done(found.status());
  Replica& replica = **found;

  // Records of this very epoch came from this primary, whatever a late request says of its head.
  const EpochHistory epochs = replica.Epochs();
  const Sequence shared = epochs.last() == epoch
                              ? replica.logged()
                              : epochs.SharedWith(replica.logged(), request.epochs, request.head);
  if (shared < replica.committed()) {
    if (IsInSync(partition)) return done(AlignResponse{Verdict::kAhead});
    replica.SetAlignment(epoch, Alignment::kDiverged);
    return done(AlignResponse{Verdict::kDiverged});
  }
  if (shared < replica.logged()) {
    return rebuilder_.Truncate(
        partition, shared, [this, request = std::move(request), done = std::move(done)]() mutable {
          Align(std::move(request), std::move(done));
        });
  }
  replica.SetAlignment(epoch, Alignment::kAligned);
  pipeline_.AfterDurable([shared, done = std::move(done)]() mutable {
    done(AlignResponse{Verdict::kAligned, shared});
  });
}

bool Receiver::Take(AppendRequest::Part& part) {
  Replica* replica = FindFollowing(part.tenure).value_or(nullptr);
  if (replica == nullptr || replica->AlignmentIn(part.tenure.epoch) != Alignment::kAligned) {
    return false;
  }
  for (ChangeRecord& record : part.records) {
    if (record.partition() != replica->id() || record.sequence() > Next(replica->logged())) {
      return false;
    }
    if (record.sequence() > replica->logged()) pipeline_.Log(*replica, std::move(record));
  }
  replica->Hear(part.committed);
  return true;
}

void Receiver::Append(AppendRequest request, Callback<absl::StatusOr<AppendResponse>> done) {
  AppendResponse response;
  bool has_records = false;
  for (AppendRequest::Part& part : request.parts) {
    has_records |= !part.records.empty();
    response.accepted.push_back(Take(part) ? 1 : 0);
  }
  auto answer = [this, response = std::move(response), done = std::move(done)]() mutable {
    done(std::move(response));
    apply_.Pull();
  };
  has_records ? pipeline_.AfterDurable(std::move(answer)) : answer();
}

void Receiver::Apply() {
  absl::Status status;
  replicas_.ForEach([&](Replica& replica) {
    if (replica.lead() == nullptr) status.Update(replica.ApplyCommitted());
  });
  if (!status.ok()) on_broken_(status);
}

void Receiver::Copy(CopyRequest request, Callback<absl::Status> done) {
  if (request.step != CopyRequest::Step::kBegin) {
    return copies_.Continue(std::move(request), std::move(done));
  }
  const absl::StatusOr<Replica*> found = FindFollowing(request.tenure);
  if (!found.ok()) return done(found.status());
  const Alignment alignment = (*found)->AlignmentIn(request.tenure.epoch);
  const bool too_old = alignment == Alignment::kAligned && (*found)->logged() < request.after;
  const bool needs_copy = too_old || alignment == Alignment::kDiverged;
  if (IsInSync(request.tenure.partition) || !needs_copy) {
    return done(Unavailable("this replica needs no copy"));
  }
  copies_.Begin(request, std::move(done));
}

}  // namespace livegrid::node
