#include "lvc-node/commit/journal_writer.h"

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

void JournalWriter::Rewrite(absl::AnyInvocable<absl::Status(Journal&)> change, Executor& caller,
                            Task done) {
  executor_.Post([this, change = std::move(change), &caller, done = std::move(done)]() mutable {
    Commit();
    if (failed_) return;
    if (const absl::Status status = change(journal_); !status.ok()) return Fail(status);
    caller.Post(std::move(done));
  });
}

void JournalWriter::Fail(const absl::Status& cause) {
  failed_ = true;
  pending_.clear();
  on_failure_(cause);
}

void JournalWriter::Commit() {
  if (pending_.empty()) return;
  const Time start = executor_.Now();
  if (const absl::Status status = AppendAndSync(); !status.ok()) return Fail(status);
  counters_.Observe(Latency::kSync, executor_.Now() - start);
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
