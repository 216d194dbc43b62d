#include "lvc-node/commit_pipeline.h"

namespace livegrid::node {
namespace {

// A sync costs about as much CPU as a thousand changes, so under load they are spaced out.
constexpr auto kWriteSpacing = std::chrono::microseconds(800);
constexpr auto kHeartbeatInterval = std::chrono::milliseconds(200);

}  // namespace

CommitPipeline::CommitPipeline(const NodeContext& context,
                               Callback<std::span<const ChangeRecord>> on_commit)
    : context_(context),
      on_commit_(std::move(on_commit)),
      flush_(context.loop, [this] { Flush(); }),
      heartbeat_(context.loop, [this] { Heartbeat(); }) {
  heartbeat_.Pull();
}

void CommitPipeline::Add(std::unique_ptr<Partition> partition) {
  const size_t place = Raw(partition->id());
  if (by_id_.size() <= place) by_id_.resize(place + 1);
  partitions_.push_back(partition.get());
  by_id_[place] = std::move(partition);
}

size_t CommitPipeline::uncommitted_bytes() const {
  size_t bytes = sealed_bytes_;
  for (const Partition* partition : partitions_) {
    if (partition->has_open_record()) bytes += partition->open_bytes();
  }
  return bytes;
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
  if (std::ranges::none_of(partitions_, &Partition::has_open_record)) return;
  constexpr size_t kRecordOverhead = 384;
  ByteWriter out;
  out.Reserve(uncommitted_bytes() - sealed_bytes_ + (partitions_.size() * kRecordOverhead));
  size_t changes = 0;
  for (Partition* partition : partitions_) {
    if (partition->has_open_record()) changes += partition->Seal(out);
  }
  context_.counters.Add(Counter::kChanges, changes);
  context_.counters.Add(Counter::kJournalBytes, out.size());
  sealed_bytes_ += out.size();
  sealed_.reserve(partitions_.size());
  const absl::Status split = ChangeRecord::Split(out.Finish(), sealed_);
  Require(split.ok(), Message(split));
}

void CommitPipeline::Flush() {
  if (writing_) return;
  Seal();
  if (sealed_.empty()) return;
  writing_ = true;
  last_write_ = context_.loop.Now();
  auto commit =
      lifetime_.Guard([this](std::vector<ChangeRecord> records) { Commit(std::move(records)); });
  context_.journal_writer.Write(std::exchange(sealed_, {}), PostingTo<std::vector<ChangeRecord>>(
                                                                context_.loop, std::move(commit)));
}

void CommitPipeline::Commit(std::vector<ChangeRecord> records) {
  writing_ = false;
  // Gateways hear of a change no later than its writer does.
  context_.bus.Publish({.records = records});
  for (const ChangeRecord& record : records) {
    sealed_bytes_ -= record.bytes().size();
    Find(record.partition())->Commit(record.sequence());
  }
  on_commit_(records);
  if (!sealed_.empty() || std::ranges::any_of(partitions_, &Partition::has_open_record)) Schedule();
}

void CommitPipeline::AfterCommit(std::span<Partition* const> partitions, Task output) {
  struct Countdown {
    size_t left;
    Task output;
  };
  const auto countdown =
      std::make_shared<Countdown>(Countdown{partitions.size() + 1, std::move(output)});
  const auto count = [countdown] {
    if (--countdown->left == 0) countdown->output();
  };
  for (Partition* partition : partitions) partition->Hold(count);
  count();
}

void CommitPipeline::Heartbeat() {
  Publication publication;
  for (const Partition* partition : partitions_) {
    publication.heads.push_back({partition->id(), partition->committed()});
  }
  context_.bus.Publish(std::move(publication));
  heartbeat_.PullAt(context_.loop.Now() + kHeartbeatInterval);
}

}  // namespace livegrid::node
