#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "lvc-node/partition/partition.h"
#include "lvc-node/replica/leadership.h"

namespace livegrid::node {

// One partition on one node: its state, the end of its log, and its role. It has no socket, disk or
// clock.
//
// A primary applies first and releases on commit. A follower applies only what is committed, so it
// can drop the rest without reloading when a new primary does not have it.
class Replica {
 public:
  // `partition` has applied the whole log, which is known to be committed as far as `committed`.
  Replica(std::unique_ptr<Partition> partition, Sequence committed);

  PartitionId id() const { return partition_->id(); }
  Partition& partition() const { return *partition_; }

  // The log: committed <= durable <= logged. An open record is not in it yet.
  Sequence committed() const { return committed_; }
  Sequence durable() const { return durable_; }
  Sequence logged() const { return logged_; }
  EpochHistory Epochs() const;
  void Log(ChangeRecord record);
  void SetDurable(Sequence sequence) { durable_ = sequence; }

  // The records after this one are in memory: at least all that are not committed.
  Sequence tail_start() const { return Sequence{Raw(logged_) - tail_.size()}; }
  const ChangeRecord& RecordAfter(Sequence sequence) const {
    return tail_[Raw(sequence) - Raw(tail_start())];
  }
  size_t uncommitted_bytes() const { return uncommitted_bytes_ + partition_->open_bytes(); }

  // What the disk has up to this record may be damaged. A checkpoint from here on makes up for it,
  // and a copy then leaves out the records before.
  std::optional<Sequence> damaged_through() const { return damaged_through_; }
  bool needs_checkpoint() const { return needs_checkpoint_; }
  void NoteDamage() {
    damaged_through_ = logged_;
    needs_checkpoint_ = true;
  }

  // There must be no open record.
  Checkpoint BeginCheckpoint();
  // False if it has begun none, since it has taken the place of the replica that did.
  bool EndCheckpoint(bool saved);

  // As the primary. Null on a follower.
  Leadership* lead() { return lead_ ? &*lead_ : nullptr; }
  // Takes up the tenure that `map` gives `self`. With followers, that opens a record.
  absl::Status Lead(const ClusterMap& map, NodeId self, Time now);
  // There must be no open record.
  void StepDown(const absl::Status& cause);
  // Whatever an earlier primary committed is at or before this.
  Sequence inherited() const { return inherited_; }
  // Moves the watermark, and appends the records that it passes to `newly`.
  void Commit(std::vector<ChangeRecord>& newly);

  // As a follower. Alignment lasts for one tenure.
  enum class Alignment : uint8_t { kNone, kAligned, kDiverged };
  Alignment AlignmentIn(Epoch epoch) const {
    return epoch == aligned_in_ ? alignment_ : Alignment::kNone;
  }
  void SetAlignment(Epoch epoch, Alignment alignment);
  // The primary has committed this far.
  void Hear(Sequence committed) { heard_ = std::max(heard_, committed); }
  absl::Status ApplyCommitted();
  // Forgets the records after `last`, none of which may have been applied.
  void DropAfter(Sequence last);

 private:
  struct Saving {
    Sequence sequence{};
    size_t bytes = 0;  // Of the partition's unsaved ones.
  };

  absl::Status ApplyThrough(Sequence last);
  void MoveWatermark(Sequence committed, std::vector<ChangeRecord>* newly);
  void TrimTail();

  std::unique_ptr<Partition> partition_;
  Sequence committed_;
  Sequence durable_;
  Sequence logged_;
  std::deque<ChangeRecord> tail_;
  size_t tail_bytes_ = 0;
  size_t uncommitted_bytes_ = 0;

  std::optional<Leadership> lead_;
  Sequence inherited_{};

  Epoch aligned_in_{};
  Alignment alignment_ = Alignment::kNone;
  Sequence heard_{};

  std::optional<Sequence> damaged_through_;
  bool needs_checkpoint_ = false;
  std::optional<Saving> saving_;
};

}  // namespace livegrid::node
