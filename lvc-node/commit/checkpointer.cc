#include "lvc-node/commit/checkpointer.h"

#include <algorithm>
#include <array>
#include <limits>

namespace livegrid::node {
namespace {

constexpr auto kReviewInterval = std::chrono::milliseconds(500);
constexpr auto kRetryAfterFailure = std::chrono::seconds(10);
// The helper also reads the log for subscribers, so a checkpoint yields after this much.
constexpr size_t kSliceBytes = 2 * limits::kMiB;

// Whether its tables, as they are now, are committed or about to be.
bool WillBeCommitted(Replica& replica) {
  if (const Leadership* lead = replica.lead()) return !lead->stalled();
  return replica.partition().head() <= replica.committed();
}

}  // namespace

struct Checkpointer::Save {
  Executor& helper;
  Journal& journal;
  PartitionId partition;
  Checkpoint checkpoint;
  Callback<absl::Status> done;
  std::unique_ptr<Journal::CheckpointWriter> writer;

  // Returns whether the checkpoint is complete.
  absl::StatusOr<bool> WriteSlice() {
    if (!writer) {
      LG_ASSIGN_OR_RETURN(writer, journal.StartCheckpoint(partition, checkpoint.sequence()));
    }
    for (size_t bytes = 0; bytes < kSliceBytes;) {
      const std::optional<Buffer> piece = checkpoint.NextPiece();
      if (!piece) {
        LG_RETURN_IF_ERROR(writer->Commit());
        return true;
      }
      LG_RETURN_IF_ERROR(writer->Add(*piece));
      bytes += piece->size();
    }
    return false;
  }
};

Checkpointer::Checkpointer(const NodeContext& context, const Replicas& replicas,
                           CommitPipeline& pipeline, absl::AnyInvocable<bool()> needs_old_records)
    : context_(context),
      replicas_(replicas),
      pipeline_(pipeline),
      needs_old_records_(std::move(needs_old_records)),
      review_(context.loop, [this] { Review(); }) {
  review_.PullAt(context_.loop.Now() + kReviewInterval);
}

void Checkpointer::Review() {
  if (Replica* replica = MostOverdue()) {
    StartSave(*replica);
  } else {
    Trim();
  }
}

Replica* Checkpointer::MostOverdue() const {
  Replica* chosen = nullptr;
  size_t most = 0;
  replicas_.ForEach([&](Replica& replica) {
    size_t debt = replica.partition().unsaved_bytes();
    if ((debt == 0 && !replica.needs_checkpoint()) || !WillBeCommitted(replica)) return;
    if (blocking_trim_.contains(replica.id()) || replica.needs_checkpoint())
      debt = std::numeric_limits<size_t>::max();
    if (debt < std::max(most, context_.tuning.checkpoint_after_bytes)) return;
    size_t size = 0;
    replica.partition().tables().ForEach(
        [&](const TableWriter& one) { size += one.table().bytes(); });
    if (debt < size) return;
    chosen = &replica;
    most = debt;
  });
  return chosen;
}

void Checkpointer::StartSave(Replica& replica) {
  pipeline_.Seal();
  blocking_trim_.erase(replica.id());
  // A replica that has been wiped meanwhile voids its checkpoint, which is no failure.
  auto saved = replica.lifetime().Guard(
      [&replica, sequence = replica.partition().head(), debt = replica.partition().unsaved_bytes()](
          const absl::Status& status, absl::Status& failure) {
        failure = status;
        if (!status.ok()) return;
        replica.partition().Saved(debt);
        replica.NoteCheckpoint(sequence);
      });
  auto done = lifetime_.Guard([this, saved](const absl::Status& status) mutable {
    absl::Status failure;
    saved(status, failure);
    if (!status.ok()) return Finish("save a checkpoint", failure, false);
    context_.counters.Add(Counter::kCheckpoints);
    Trim();
  });
  auto save = std::make_unique<Save>(Save{context_.helper, context_.journal, replica.id(),
                                          replica.partition().TakeCheckpoint(),
                                          PostingTo<absl::Status>(context_.loop, std::move(done))});
  if (replica.lead() == nullptr) return ContinueSave(std::move(save));
  pipeline_.AfterCommit(std::array{&replica},
                        [this, save = std::move(save)](const absl::Status& committed) mutable {
                          committed.ok() ? ContinueSave(std::move(save)) : review_.Pull();
                        });
}

void Checkpointer::ContinueSave(std::unique_ptr<Save> save) {
  Executor& helper = save->helper;
  helper.Post([save = std::move(save)]() mutable {
    const absl::StatusOr<bool> complete = save->WriteSlice();
    if (complete.ok() && !*complete) {
      ContinueSave(std::move(save));
      return;
    }
    save->writer.reset();
    save->done(complete.status());
  });
}

void Checkpointer::Trim() {
  Retention retention = context_.retention;
  if (needs_old_records_())
    retention = {retention.bytes + limits::kHeldJournalBytes, Duration::max()};
  using Blockers = absl::StatusOr<std::vector<PartitionId>>;
  auto done = lifetime_.Guard([this](const Blockers& blockers) {
    for (const PartitionId id : blockers.value_or(std::vector<PartitionId>())) {
      blocking_trim_.insert(id);
    }
    Finish("trim the journal", blockers.status(), MostOverdue() != nullptr);
  });
  context_.helper.Post([&journal = context_.journal, retention, now = context_.loop.Now(),
                        done = PostingTo<Blockers>(context_.loop, std::move(done))]() mutable {
    done(journal.Trim(retention, now));
  });
}

void Checkpointer::Finish(std::string_view job, const absl::Status& status, bool more_to_do) {
  if (!status.ok()) {
    context_.counters.Add(Counter::kStorageFaults);
    context_.warn(WithContext(fmt::format("cannot {}", job), status));
    review_.PullAt(context_.loop.Now() + kRetryAfterFailure);
  } else if (more_to_do) {
    review_.Pull();
  } else {
    review_.PullAt(context_.loop.Now() + kReviewInterval);
  }
}

}  // namespace livegrid::node
