#include "lvc-node/checkpointer.h"

#include <algorithm>

namespace livegrid::node {
namespace {

constexpr auto kReviewInterval = std::chrono::milliseconds(500);
constexpr auto kRetryAfterFailure = std::chrono::seconds(10);
// The helper also reads the log for subscribers, so a checkpoint yields after this much.
constexpr size_t kSliceBytes = 2 * limits::kMiB;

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

Checkpointer::Checkpointer(const NodeContext& context, CommitPipeline& pipeline)
    : context_(context), pipeline_(pipeline), review_(context.loop, [this] { Review(); }) {
  review_.PullAt(context_.loop.Now() + kReviewInterval);
}

void Checkpointer::Count(std::span<const ChangeRecord> records) {
  for (const ChangeRecord& record : records) {
    debts_[record.partition()].bytes += record.bytes().size();
  }
}

void Checkpointer::Review() {
  if (Partition* partition = MostOverdue()) {
    StartSave(*partition);
  } else {
    Trim();
  }
}

Partition* Checkpointer::MostOverdue() {
  Partition* chosen = nullptr;
  size_t most = 0;
  for (Partition* partition : pipeline_.partitions()) {
    const Debt& debt = debts_[partition->id()];
    if (debt.blocks_trim) return partition;
    if (debt.bytes < std::max(most, context_.tuning.checkpoint_after_bytes)) continue;
    size_t size = 0;
    partition->tables().ForEach([&](const TableWriter& table) { size += table.table().bytes(); });
    if (debt.bytes < size) continue;
    chosen = partition;
    most = debt.bytes;
  }
  return chosen;
}

void Checkpointer::StartSave(Partition& partition) {
  pipeline_.Seal();
  const PartitionId id = partition.id();
  const Debt debt = std::exchange(debts_[id], {});
  auto done = lifetime_.Guard([this, id, debt](const absl::Status& status) {
    if (status.ok()) {
      context_.counters.Add(Counter::kCheckpoints);
      Trim();
    } else {
      debts_[id].bytes += debt.bytes;
      Finish("save a checkpoint", status, false);
    }
  });
  auto save =
      std::make_unique<Save>(Save{context_.helper, context_.journal, id, partition.TakeCheckpoint(),
                                  PostingTo<absl::Status>(context_.loop, std::move(done))});
  partition.Hold([save = std::move(save)]() mutable { ContinueSave(std::move(save)); });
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
  using Blockers = absl::StatusOr<std::vector<PartitionId>>;
  auto done = lifetime_.Guard([this](const Blockers& blockers) {
    for (const PartitionId id : blockers.value_or(std::vector<PartitionId>())) {
      if (pipeline_.Find(id) != nullptr) debts_[id].blocks_trim = true;
    }
    Finish("trim the journal", blockers.status(), MostOverdue() != nullptr);
  });
  context_.helper.Post([&journal = context_.journal, retention = context_.retention,
                        now = context_.loop.Now(),
                        done = PostingTo<Blockers>(context_.loop, std::move(done))]() mutable {
    done(journal.Trim(retention, now));
  });
}

void Checkpointer::Finish(std::string_view job, const absl::Status& status, bool more_to_do) {
  if (!status.ok()) {
    context_.warn(WithContext(fmt::format("cannot {}", job), status));
    review_.PullAt(context_.loop.Now() + kRetryAfterFailure);
  } else if (more_to_do) {
    review_.Pull();
  } else {
    review_.PullAt(context_.loop.Now() + kReviewInterval);
  }
}

}  // namespace livegrid::node
