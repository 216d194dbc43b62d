#include "lvc-node/commit/checkpointer.h"

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <optional>

#include "lvc-node/helper.h"

namespace livegrid::node {
namespace {

constexpr auto kReviewInterval = std::chrono::milliseconds(500);
constexpr auto kRetryAfterFailure = std::chrono::seconds(10);
constexpr size_t kSliceBytes = 2 * limits::kMiB;

// Whether its tables, as they are now, are committed or about to be.
bool WillBeCommitted(Replica& replica) {
  if (const Leadership* lead = replica.lead()) return !lead->stalled();
  return replica.partition().head() <= replica.committed();
}

}  // namespace

struct Checkpointer::Save {
  Journal& journal;
  PartitionId partition;
  Checkpoint checkpoint;
  std::unique_ptr<Journal::CheckpointWriter> writer;

  // Nothing until it has ended, with its file closed.
  std::optional<absl::Status> operator()() {
    const absl::StatusOr<bool> complete = WriteSlice();
    if (complete.ok() && !*complete) return std::nullopt;
    writer.reset();
    return complete.status();
  }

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
    if (blocking_trim_.contains(replica.id()) || replica.needs_checkpoint()) {
      debt = std::numeric_limits<size_t>::max();
    }
    if (debt < std::max(most, context_.tuning.checkpoint_after_bytes)) return;
    if (debt < replica.partition().tables().bytes()) return;
    chosen = &replica;
    most = debt;
  });
  return chosen;
}

void Checkpointer::StartSave(Replica& replica) {
  pipeline_.Seal();
  blocking_trim_.erase(replica.id());
  Save save{context_.journal, replica.id(), replica.BeginCheckpoint()};
  if (replica.lead() == nullptr) return Write(std::move(save));
  pipeline_.AfterCommit(std::array{&replica},
                        [this, save = std::move(save)](const absl::Status& committed) mutable {
                          committed.ok() ? Write(std::move(save)) : review_.Pull();
                        });
}

void Checkpointer::Write(Save save) {
  auto done = [this, id = save.partition](const absl::Status& status) {
    Replica* replica = replicas_.Find(id);
    // A replica that has been wiped meanwhile voids its checkpoint, which is no failure.
    const bool matters = replica != nullptr && replica->EndCheckpoint(status.ok());
    if (!status.ok()) {
      return Finish("save a checkpoint", matters ? status : absl::OkStatus(), false);
    }
    context_.counters.Add(Counter::kCheckpoints);
    Trim();
  };
  OnHelperInSlices(context_, std::move(save), lifetime_.Guard(done));
}

void Checkpointer::Trim() {
  Retention retention = context_.retention;
  if (needs_old_records_()) {
    retention = {retention.bytes + limits::kHeldJournalBytes, Duration::max()};
  }
  auto trim = [&journal = context_.journal, retention, now = context_.loop.Now()] {
    return journal.Trim(retention, now);
  };
  auto done = [this](const absl::StatusOr<std::vector<PartitionId>>& blockers) {
    if (blockers.ok()) blocking_trim_.insert(blockers->begin(), blockers->end());
    Finish("trim the journal", blockers.status(), MostOverdue() != nullptr);
  };
  OnHelper(context_, trim, lifetime_.Guard(done));
}

void Checkpointer::Finish(std::string_view job, const absl::Status& status, bool more_to_do) {
  if (!status.ok()) {
    context_.ReportFault(job, status);
    review_.PullAt(context_.loop.Now() + kRetryAfterFailure);
  } else if (more_to_do) {
    review_.Pull();
  } else {
    review_.PullAt(context_.loop.Now() + kReviewInterval);
  }
}

}  // namespace livegrid::node
