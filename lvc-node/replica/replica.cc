#include "lvc-node/replica/replica.h"

#include <algorithm>
#include <utility>

#include "common/base/limits.h"

namespace livegrid::node {

Replica::Replica(std::unique_ptr<Partition> partition, Sequence committed)
    : partition_(std::move(partition)),
      committed_(committed),
      durable_(partition_->head()),
      logged_(partition_->head()) {}

// The log.

EpochHistory Replica::Epochs() const {
  EpochHistory epochs = partition_->epochs();
  for (Sequence at = partition_->head(); at < logged_; at = Next(at)) {
    epochs.Note(RecordAfter(at).epoch(), Next(at));
  }
  return epochs;
}

void Replica::Log(ChangeRecord record) {
  logged_ = record.sequence();
  tail_bytes_ += record.bytes().size();
  uncommitted_bytes_ += record.bytes().size();
  tail_.push_back(std::move(record));
}

void Replica::MoveWatermark(Sequence committed, std::vector<ChangeRecord>* newly) {
  for (Sequence at = std::max(committed_, tail_start()); at < committed; at = Next(at)) {
    uncommitted_bytes_ -= RecordAfter(at).bytes().size();
    if (newly != nullptr) newly->push_back(RecordAfter(at));
  }
  committed_ = std::max(committed_, committed);
  TrimTail();
}

// A follower that reads the journal needs a stretch of memory to step onto, or it would always be
// just too late.
void Replica::TrimTail() {
  Sequence needed_after = committed_;
  size_t spare_bytes = 0;
  for (const Follower& follower : lead_ ? lead_->followers() : std::span<Follower>()) {
    if (follower.state == Follower::State::kCatchingUp) spare_bytes = limits::kCatchUpBytes;
    if (follower.state == Follower::State::kLive) {
      needed_after = std::min(needed_after, follower.sent);
    }
  }
  while (tail_start() < needed_after && tail_bytes_ - uncommitted_bytes_ > spare_bytes) {
    tail_bytes_ -= tail_.front().bytes().size();
    tail_.pop_front();
  }
}

absl::Status Replica::ApplyThrough(Sequence last) {
  while (partition_->head() < last) {
    if (const absl::Status applied = partition_->Apply(RecordAfter(partition_->head()));
        !applied.ok()) {
      return WithContext(fmt::format("the replica of partition {} is broken", Raw(id())), applied);
    }
  }
  return absl::OkStatus();
}

// Checkpoints.

Checkpoint Replica::BeginCheckpoint() {
  saving_ = Saving{partition_->head(), partition_->unsaved_bytes()};
  return partition_->TakeCheckpoint();
}

bool Replica::EndCheckpoint(bool saved) {
  const std::optional<Saving> saving = std::exchange(saving_, std::nullopt);
  if (saving && saved) {
    partition_->Saved(saving->bytes);
    needs_checkpoint_ &= saving->sequence < damaged_through_;
  }
  return saving.has_value();
}

// As the primary.

absl::Status Replica::Lead(const ClusterMap& map, NodeId self, Time now) {
  LG_RETURN_IF_ERROR(ApplyThrough(logged_));
  const Epoch epoch = map[id()].epoch;
  lead_.emplace(Tenure{id(), epoch}, self);
  lead_->SetMap(map);
  partition_->BeginEpoch(epoch);
  if (!lead_->followers().empty()) partition_->OpenRecord(now);
  inherited_ = partition_->head();
  return absl::OkStatus();
}

void Replica::StepDown(const absl::Status& cause) {
  Leadership ended = *std::exchange(lead_, std::nullopt);
  heard_ = committed_;
  TrimTail();
  ended.FailHeld(cause);
}

void Replica::Commit(std::vector<ChangeRecord>& newly) {
  MoveWatermark(lead_->Watermark(durable_), &newly);
}

// As a follower.

void Replica::SetAlignment(Epoch epoch, Alignment alignment) {
  aligned_in_ = epoch;
  alignment_ = alignment;
  heard_ = committed_;
}

absl::Status Replica::ApplyCommitted() {
  const Sequence committed = std::min(heard_, durable_);
  LG_RETURN_IF_ERROR(ApplyThrough(committed));
  MoveWatermark(committed, nullptr);
  return absl::OkStatus();
}

void Replica::DropAfter(Sequence last) {
  for (; logged_ > last; logged_ = Sequence{Raw(logged_) - 1}) {
    tail_bytes_ -= tail_.back().bytes().size();
    uncommitted_bytes_ -= tail_.back().bytes().size();
    tail_.pop_back();
  }
  durable_ = last;
  heard_ = committed_;
}

}  // namespace livegrid::node
