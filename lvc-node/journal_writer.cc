#include "lvc-node/journal_writer.h"

namespace livegrid::node {

JournalWriter::JournalWriter(Journal& journal, Executor& executor, bool sync, Counters& counters,
                             Callback<absl::Status> on_failure)
    : journal_(journal),
      executor_(executor),
      sync_(sync),
      counters_(counters),
      on_failure_(std::move(on_failure)),
      commit_(executor, [this] { Commit(); }) {}

void JournalWriter::Write(std::vector<ChangeRecord> records,
                          Callback<std::vector<ChangeRecord>> done) {
  executor_.Post([this, pending = Pending{std::move(records), std::move(done)}]() mutable {
    if (failed_) return;
    pending_.push_back(std::move(pending));
    commit_.Pull();
  });
}

void JournalWriter::Commit() {
  if (const absl::Status status = AppendAndSync(); !status.ok()) {
    failed_ = true;
    pending_.clear();
    on_failure_(status);
    return;
  }
  for (Pending& pending : pending_) pending.done(std::move(pending.records));
  pending_.clear();
}

absl::Status JournalWriter::AppendAndSync() {
  for (const Pending& pending : pending_) LG_RETURN_IF_ERROR(journal_.Append(pending.records));
  if (!sync_) return absl::OkStatus();
  counters_.Add(Counter::kSyncs);
  return journal_.Sync();
}

}  // namespace livegrid::node
