#include "lvc-node/replication/copy_sink.h"

#include <utility>
#include <vector>

#include "lvc-node/helper.h"

namespace livegrid::node {

Callback<absl::Status> CopySink::StartStep(PartitionId partition, Callback<absl::Status> done) {
  copies_.at(partition).working = true;
  return lifetime_.Guard([this, partition, done = std::move(done)](absl::Status status) mutable {
    Copy& copy = copies_.at(partition);
    copy.working = false;
    if (!status.ok()) context_.ReportFault("store a replica", status);
    if (copy.abandoned) status.Update(Unavailable("the copy was abandoned"));
    if (!status.ok()) {
      Abandon(partition);
    } else if (copy.last.step == CopyRequest::Step::kFinish) {
      copies_.erase(partition);
      return rebuilder_.Reload(partition,
                               [done = std::move(done)]() mutable { done(absl::OkStatus()); });
    }
    done(status);
  });
}

void CopySink::Begin(const CopyRequest& request, Callback<absl::Status> done) {
  const PartitionId partition = request.tenure.partition;
  const Copy& copy = copies_[partition] = {.last = request, .head = request.after};
  auto start = [&journal = context_.journal, partition, sequence = request.checkpoint,
                checkpoint = copy.checkpoint]() -> absl::Status {
    LG_ASSIGN_OR_RETURN(*checkpoint, journal.StartCheckpoint(partition, sequence));
    return absl::OkStatus();
  };
  rebuilder_.Reset(partition, request.after,
                   [this, start, end = StartStep(partition, std::move(done))]() mutable {
                     OnHelper(context_, std::move(start), std::move(end));
                   });
}

absl::Status CopySink::Copy::CheckNext(const CopyRequest& request) const {
  Sequence end = head;
  bool follows = !working && request.tenure == last.tenure &&
                 request.checkpoint == last.checkpoint && request.number == last.number + 1;
  for (const ChangeRecord& record : request.records) {
    end = Next(end);
    follows &= record.partition() == request.tenure.partition && record.sequence() == end;
  }
  if (request.step == CopyRequest::Step::kFinish) follows &= end == request.checkpoint;
  return follows ? absl::OkStatus() : Unavailable("a step of a copy came out of turn");
}

void CopySink::Continue(CopyRequest request, Callback<absl::Status> done) {
  const PartitionId partition = request.tenure.partition;
  const auto found = copies_.find(partition);
  if (found == copies_.end()) return done(Unavailable("no copy is under way"));
  Copy& copy = found->second;
  if (const absl::Status status = copy.CheckNext(request); !status.ok()) return done(status);
  copy.last.number = request.number;
  copy.last.step = request.step;
  Callback<absl::Status> end = StartStep(partition, std::move(done));

  if (request.step == CopyRequest::Step::kRecords) {
    copy.head = Sequence{Raw(copy.head) + request.records.size()};
    context_.journal_writer.Write(std::move(request.records),
                                  [end = PostingTo(context_.loop, std::move(end))](
                                      const auto& /*records*/) mutable { end(absl::OkStatus()); });
    return;
  }
  OnHelper(
      context_,
      [checkpoint = copy.checkpoint, request = std::move(request)]() -> absl::Status {
        for (const Buffer& piece : request.pieces) LG_RETURN_IF_ERROR((*checkpoint)->Add(piece));
        // A partition that has had no checkpoint is copied as nothing, and then sent its log.
        const bool commit =
            request.step == CopyRequest::Step::kFinish && request.checkpoint != Sequence{};
        return commit ? (*checkpoint)->Commit() : absl::OkStatus();
      },
      std::move(end));
}

void CopySink::Abandon(PartitionId partition) {
  const auto found = copies_.find(partition);
  if (found == copies_.end()) return;
  found->second.abandoned = true;
  if (found->second.working) return;
  copies_.erase(found);
  rebuilder_.Wipe(partition);
}

void CopySink::AbandonOrphans() {
  std::vector<PartitionId> orphans;
  for (const auto& [partition, copy] : copies_) {
    if (!replicas_.Follows(copy.last.tenure)) orphans.push_back(partition);
  }
  for (const PartitionId partition : orphans) Abandon(partition);
}

}  // namespace livegrid::node
