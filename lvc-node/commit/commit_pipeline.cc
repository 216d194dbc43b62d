#include "lvc-node/commit/commit_pipeline.h"

#include <algorithm>

namespace livegrid::node {
namespace {

// A sync costs about as much CPU as a thousand changes, so under load they are spaced out.
constexpr auto kWriteSpacing = std::chrono::microseconds(800);

bool HasOpenRecord(const Replica* replica) { return replica->partition().has_open_record(); }

}  // namespace

CommitPipeline::CommitPipeline(const NodeContext& context, Replicas& replicas, Listeners listeners)
    : context_(context),
      replicas_(replicas),
      listeners_(std::move(listeners)),
      flush_(context.loop, [this] { Flush(); }) {}

// A stalled partition takes no more writes, and must not stop the others from taking theirs.
bool CommitPipeline::IsFull() const {
  size_t bytes = 0;
  for (Replica* replica : replicas_.led()) {
    if (!replica->lead()->stalled()) bytes += replica->uncommitted_bytes();
  }
  return bytes > limits::kUncommittedBytes || context_.bus.Congested();
}

void CommitPipeline::Schedule() {
  if (writing_) return;
  if (const Time due = last_write_ + kWriteSpacing; due > context_.loop.Now()) {
    flush_.PullAt(due);
  } else {
    flush_.Pull();
  }
}

void CommitPipeline::Seal() {
  constexpr size_t kRecordOverhead = 384;
  size_t bytes = 0;
  for (const Replica* replica : replicas_.led()) {
    if (HasOpenRecord(replica)) bytes += replica->partition().open_bytes() + kRecordOverhead;
  }
  if (bytes == 0) return;
  ByteWriter out;
  out.Reserve(bytes);
  size_t changes = 0;
  for (const Replica* replica : replicas_.led()) {
    if (HasOpenRecord(replica)) changes += replica->partition().Seal(out);
  }
  context_.counters.Add(Counter::kChanges, changes);
  context_.counters.Add(Counter::kJournalBytes, out.size());
  const size_t first = unwritten_.size();
  unwritten_.reserve(replicas_.led().size());
  const absl::Status split = ChangeRecord::Split(out.Finish(), unwritten_);
  Require(split.ok(), Message(split));
  for (const ChangeRecord& record : std::span(unwritten_).subspan(first)) {
    replicas_.Find(record.partition())->Log(record);
  }
  listeners_.on_more_to_send();
}

void CommitPipeline::Log(Replica& replica, ChangeRecord record) {
  context_.counters.Add(Counter::kJournalBytes, record.bytes().size());
  replica.Log(record);
  unwritten_.push_back(std::move(record));
  Schedule();
}

void CommitPipeline::AfterDurable(Task task) {
  if (!unwritten_.empty()) {
    after_unwritten_.push_back(std::move(task));
  } else if (writing_) {
    after_writing_.push_back(std::move(task));
  } else {
    task();
  }
}

void CommitPipeline::Flush() {
  if (writing_) return;
  Seal();
  if (unwritten_.empty()) return;
  writing_ = true;
  beats_writing_ = 0;
  after_writing_ = std::exchange(after_unwritten_, {});
  last_write_ = context_.loop.Now();
  auto durable =
      lifetime_.Guard([this](const std::vector<ChangeRecord>& records) { OnDurable(records); });
  context_.journal_writer.Write(
      std::exchange(unwritten_, {}),
      PostingTo<std::vector<ChangeRecord>>(context_.loop, std::move(durable)));
}

void CommitPipeline::OnDurable(std::span<const ChangeRecord> records) {
  writing_ = false;
  for (const ChangeRecord& record : records) {
    if (Replica* replica = replicas_.Find(record.partition())) {
      replica->SetDurable(record.sequence());
    }
  }
  for (Task& task : std::exchange(after_writing_, {})) task();
  Commit();
  if (!unwritten_.empty() || std::ranges::any_of(replicas_.led(), HasOpenRecord)) Schedule();
}

void CommitPipeline::Commit() {
  Publication publication{.history = replicas_.map()->history};
  publication.records.reserve(replicas_.led().size());
  for (Replica* replica : replicas_.led()) replica->Commit(publication.records);
  // Gateways hear of a change no later than its writer does.
  if (!publication.records.empty()) context_.bus.Publish(std::move(publication));
  for (Replica* replica : replicas_.led()) replica->lead()->Release(replica->committed());
  listeners_.on_commit();
}

bool CommitPipeline::IsDiskHung() const {
  return writing_ && beats_writing_ * limits::kHeartbeatInterval > limits::kNodeHang;
}

// A partition is in the heartbeat only while its followers confirm that this is its primary.
void CommitPipeline::Beat() {
  const bool was_hung = IsDiskHung();
  ++beats_writing_;
  if (IsDiskHung() && !was_hung) {
    listeners_.on_disk_hung(DeadlineExceeded("the disk has not answered within the limit of {} s",
                                             limits::kNodeHang.count()));
  }
  Publication heartbeat{.history = replicas_.map()->history};
  for (Replica* replica : replicas_.led()) {
    Leadership& lead = *replica->lead();
    lead.SetDiskHung(IsDiskHung());
    const bool confirmed = lead.Beat();
    if (lead.stalled()) {
      lead.FailHeld(lead.WhyStalled(*replicas_.map()));
    } else if (confirmed && replica->committed() >= replica->inherited()) {
      heartbeat.heads.push_back({replica->id(), replica->committed()});
    }
  }
  context_.bus.Publish(std::move(heartbeat));
  Commit();  // A silent follower may no longer be waited for.
}

void CommitPipeline::AfterCommit(std::span<Replica* const> primaries,
                                 Callback<absl::Status> output) {
  struct Countdown {
    size_t left;
    Callback<absl::Status> output;
  };
  const auto countdown =
      std::make_shared<Countdown>(Countdown{primaries.size() + 1, std::move(output)});
  const auto count = [countdown](const absl::Status& status) {
    if (countdown->left == 0) return;
    countdown->left = status.ok() ? countdown->left - 1 : 0;
    if (countdown->left == 0) countdown->output(status);
  };
  for (Replica* replica : primaries) {
    replica->lead()->Hold(replica->partition().head(), count);
    replica->lead()->Release(replica->committed());
  }
  listeners_.on_more_to_send();
  count(absl::OkStatus());
}

}  // namespace livegrid::node
