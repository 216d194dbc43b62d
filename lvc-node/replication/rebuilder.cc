#include "lvc-node/replication/rebuilder.h"

#include <utility>
#include <vector>

#include "lvc-node/replica/replica_loader.h"

namespace livegrid::node {
namespace {

using Loaded = absl::StatusOr<std::unique_ptr<Replica>>;

// The helper also reads the log for subscribers.
void LoadInSlices(Executor& helper, std::unique_ptr<ReplicaLoader> loader, Callback<Loaded> done) {
  helper.Post([&helper, loader = std::move(loader), done = std::move(done)]() mutable {
    Loaded replica = loader->Step();
    if (!replica.ok() || *replica != nullptr) return done(std::move(replica));
    LoadInSlices(helper, std::move(loader), std::move(done));
  });
}

}  // namespace

Rebuilder::Rebuilder(const NodeContext& context, Replicas& replicas, CommitPipeline& pipeline,
                     PutBack put_back)
    : context_(context), replicas_(replicas), pipeline_(pipeline), put_back_(std::move(put_back)) {}

void Rebuilder::Truncate(PartitionId partition, Sequence last, Task done) {
  context_.counters.Add(Counter::kTruncations);
  auto truncated = [this, last, replica = replicas_.Take(partition),
                    done = std::move(done)]() mutable {
    if (const PartitionId id = replica->id(); replica->partition().head() > last) {
      replica.reset();
      return Reload(id, std::move(done));
    }
    replica->DropAfter(last);
    put_back_(std::move(replica));
    done();
  };
  pipeline_.AfterDurable([this, partition, last, truncated = std::move(truncated)]() mutable {
    context_.journal_writer.Rewrite(
        [partition, last](Journal& journal) { return journal.Truncate(partition, last); },
        context_.loop, lifetime_.Guard(std::move(truncated)));
  });
}

void Rebuilder::Wipe(PartitionId partition) {
  Reset(partition, Sequence{}, [this, partition] { Reload(partition, [] {}); });
}

// It passes through the helper, so that a checkpoint that was on its way there is voided too.
void Rebuilder::Reset(PartitionId partition, Sequence after, Task done) {
  replicas_.Take(partition);
  pipeline_.AfterDurable([this, partition, after, done = std::move(done)]() mutable {
    context_.helper.Post([&writer = context_.journal_writer, &loop = context_.loop, partition,
                          after, done = lifetime_.Guard(std::move(done))]() mutable {
      writer.Rewrite([=](Journal& journal) { return journal.Reset(partition, after); }, loop,
                     std::move(done));
    });
  });
}

void Rebuilder::Reload(PartitionId partition, Task done) {
  auto loaded = lifetime_.Guard([this, done = std::move(done)](Loaded replica) mutable {
    put_back_(std::move(replica));
    done();
  });
  LoadInSlices(context_.helper,
               std::make_unique<ReplicaLoader>(context_.journal, partition, replicas_.map(),
                                               context_.tuning),
               PostingTo<Loaded>(context_.loop, std::move(loaded)));
}

// Copies.

void Rebuilder::OnHelper(absl::AnyInvocable<absl::Status()> work,
                         Callback<absl::Status> done) const {
  context_.helper.Post(
      [work = std::move(work), done = PostingTo(context_.loop, std::move(done))]() mutable {
        done(work());
      });
}

// Returns what ends the step.
Callback<absl::Status> Rebuilder::StartStep(PartitionId partition, Callback<absl::Status> done) {
  copies_.at(partition).working = true;
  return lifetime_.Guard([this, partition, done = std::move(done)](absl::Status status) mutable {
    Copy& copy = copies_.at(partition);
    copy.working = false;
    if (!status.ok()) context_.warn(WithContext("cannot store a replica", status));
    if (copy.abandoned) status.Update(Unavailable("the copy was abandoned"));
    if (!status.ok()) {
      AbandonCopy(partition);
    } else if (copy.last.step == CopyRequest::Step::kFinish) {
      copies_.erase(partition);
      return Reload(partition, [done = std::move(done)]() mutable { done(absl::OkStatus()); });
    }
    done(status);
  });
}

void Rebuilder::BeginCopy(const CopyRequest& request, Callback<absl::Status> done) {
  const PartitionId partition = request.tenure.partition;
  const Copy& copy = copies_[partition] = {.last = request, .head = request.after};
  auto start = [&journal = context_.journal, partition, sequence = request.checkpoint,
                checkpoint = copy.checkpoint]() -> absl::Status {
    LG_ASSIGN_OR_RETURN(*checkpoint, journal.StartCheckpoint(partition, sequence));
    return absl::OkStatus();
  };
  Reset(partition, request.after,
        [this, start, end = StartStep(partition, std::move(done))]() mutable {
          OnHelper(std::move(start), std::move(end));
        });
}

absl::Status Rebuilder::CheckStep(const Copy& copy, const CopyRequest& request) {
  Sequence head = copy.head;
  bool follows = !copy.working && request.tenure == copy.last.tenure &&
                 request.checkpoint == copy.last.checkpoint &&
                 request.number == copy.last.number + 1;
  for (const ChangeRecord& record : request.records) {
    head = Next(head);
    follows &= record.partition() == request.tenure.partition && record.sequence() == head;
  }
  if (request.step == CopyRequest::Step::kFinish) follows &= head == request.checkpoint;
  return follows ? absl::OkStatus() : Unavailable("a step of a copy came out of turn");
}

void Rebuilder::ContinueCopy(CopyRequest request, Callback<absl::Status> done) {
  const PartitionId partition = request.tenure.partition;
  const auto found = copies_.find(partition);
  if (found == copies_.end()) return done(Unavailable("no copy is under way"));
  Copy& copy = found->second;
  if (const absl::Status status = CheckStep(copy, request); !status.ok()) return done(status);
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
      [checkpoint = copy.checkpoint, request = std::move(request)]() -> absl::Status {
        for (const Buffer& piece : request.pieces) LG_RETURN_IF_ERROR((*checkpoint)->Add(piece));
        // A partition that has had no checkpoint is copied as nothing, and then sent its log.
        const bool commit =
            request.step == CopyRequest::Step::kFinish && request.checkpoint != Sequence{};
        return commit ? (*checkpoint)->Commit() : absl::OkStatus();
      },
      std::move(end));
}

void Rebuilder::AbandonCopy(PartitionId partition) {
  const auto found = copies_.find(partition);
  if (found == copies_.end()) return;
  found->second.abandoned = true;
  if (found->second.working) return;
  copies_.erase(found);
  Wipe(partition);
}

void Rebuilder::AbandonOrphanedCopies() {
  std::vector<PartitionId> orphans;
  for (const auto& [partition, copy] : copies_) {
    if (!replicas_.Follows(copy.last.tenure)) orphans.push_back(partition);
  }
  for (const PartitionId partition : orphans) AbandonCopy(partition);
}

}  // namespace livegrid::node
