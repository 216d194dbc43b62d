#include "lvc-node/partition/partition.h"

#include <algorithm>

#include "lvc-node/partition/execution.h"

namespace livegrid::node {

Partition::Partition(PartitionId id, const ClusterMapPtr& map, const Tuning& tuning)
    : id_(id), epoch_(map->partitions[Raw(id)].epoch), tables_(map, tuning.chunk_rows_log2) {}

absl::Status Partition::Restore(const Buffer& piece) {
  return Checkpoint::Restore(piece, time_, receipts_, tables_);
}

absl::Status Partition::Apply(const ChangeRecord& record) {
  if (open_ || record.partition() != id_ || record.sequence() != Next(sealed_)) {
    return DataLoss("record {} does not follow record {}", Raw(record.sequence()), Raw(sealed_));
  }
  LG_RETURN_IF_ERROR(
      record.ForEachTable([&](TableId table) { return tables_.Find(table) != nullptr; },
                          [&](const Changes& changes) {
                            TableWriter& table = *tables_.Find(changes.table);
                            LG_RETURN_IF_ERROR(changes.CheckAgainst(table.table().schema()));
                            return table.Replay(changes);
                          }));
  LG_ASSIGN_OR_RETURN(const std::vector<Receipt> receipts, record.ReadReceipts());
  time_ = record.time();
  for (const Receipt& receipt : receipts) receipts_.Add(receipt, time_);
  sealed_ = record.sequence();
  return absl::OkStatus();
}

absl::StatusOr<WriteOutcome> Partition::Execute(const PreparedWrite& write, BatchNumber previous,
                                                Time now, Evaluator& evaluator,
                                                Counters& counters) {
  const WriteRequest& request = write.request();
  const bool wants_receipt = request.writer != WriterId{};
  if (wants_receipt) {
    LG_ASSIGN_OR_RETURN(const WriteOutcome* known, receipts_.Find(request, previous));
    if (known != nullptr) {
      counters.Add(Counter::kRetries);
      return *known;
    }
  }
  WriteOutcome outcome = Execution(write, tables_, Next(sealed_), evaluator, counters).Run(id_);
  // A write that changed nothing still needs its receipt: retried later, it might change something.
  if (!open_ && (wants_receipt || open_bytes() > 0)) {
    open_ = true;
    time_ = std::max(time_, now);
  }
  if (wants_receipt) {
    open_receipts_.push_back({request.writer, request.number, request.acknowledged, outcome});
    receipts_.Add(open_receipts_.back(), time_);
  }
  return outcome;
}

size_t Partition::open_bytes() const {
  size_t bytes = 0;
  tables_.ForEach([&](TableWriter& table) {
    if (table.changes().size() > 0) bytes += table.changes().bytes();
  });
  return bytes;
}

size_t Partition::Seal(ByteWriter& out) {
  size_t changes = 0;
  tables_.ForEach([&](TableWriter& table) {
    if (table.changes().size() > 0) sections_.push_back(table.changes().View());
    changes += table.changes().size();
  });
  sealed_ = Next(sealed_);
  ChangeRecord::Write({id_, epoch_, sealed_, time_}, sections_, open_receipts_, out);
  for (const Changes& section : sections_) tables_.Find(section.table)->changes().Clear();
  sections_.clear();
  open_receipts_.clear();
  open_ = false;
  return changes;
}

void Partition::Hold(Task output) {
  if (head() == committed_ && held_.empty()) {
    output();
  } else {
    held_.push_back({head(), std::move(output)});
  }
}

void Partition::Commit(Sequence sequence) {
  committed_ = sequence;
  while (!held_.empty() && held_.front().sequence <= committed_) {
    Task output = std::move(held_.front().output);
    held_.pop_front();
    output();
  }
}

Checkpoint Partition::TakeCheckpoint() {
  Require(!open_, "a checkpoint of an open record");
  return {sealed_, time_, receipts_, tables_};
}

}  // namespace livegrid::node
