#include "lvc-node/partition/partition.h"

#include <algorithm>

#include "common/base/limits.h"
#include "lvc-node/partition/execution.h"

namespace livegrid::node {

Partition::Partition(PartitionId id, const ClusterMapPtr& map, const Tuning& tuning)
    : id_(id), tables_(map, tuning.chunk_rows_log2) {}

absl::Status Partition::Restore(const Buffer& piece) {
  LG_ASSIGN_OR_RETURN(const bool needed,
                      Checkpoint::Restore(piece, time_, epochs_, receipts_, tables_));
  if (!needed) unsaved_bytes_ += piece.size();
  return absl::OkStatus();
}

absl::Status Partition::Apply(const ChangeRecord& record) {
  if (open_ || record.partition() != id_ || record.sequence() != Next(sealed_)) {
    return DataLoss("record {} does not follow record {}", Raw(record.sequence()), Raw(sealed_));
  }
  time_ = record.time();
  LG_RETURN_IF_ERROR(
      record.ForEachTable([&](TableId table) { return tables_.Find(table) != nullptr; },
                          [&](const Changes& changes) {
                            TableWriter& table = *tables_.Find(changes.table);
                            table.CountLogged(changes.kinds.size());
                            return table.Replay(changes, time_);
                          }));
  LG_ASSIGN_OR_RETURN(const std::vector<Renewals> renewals, record.ReadRenewals());
  for (const Renewals& renewed : renewals) {
    TableWriter* table = tables_.Find(renewed.table);
    if (table != nullptr) LG_RETURN_IF_ERROR(table->Replay(renewed, time_));
  }
  LG_ASSIGN_OR_RETURN(const std::vector<Receipt> receipts, record.ReadReceipts());
  for (const Receipt& receipt : receipts) receipts_.Add(receipt, time_);
  sealed_ = record.sequence();
  epochs_.Note(record.epoch(), sealed_);
  unsaved_bytes_ += record.bytes().size();
  return absl::OkStatus();
}

void Partition::OpenRecord(Time now) {
  time_ = std::max(time_, now);
  open_ = true;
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
  time_ = std::max(time_, now);
  const size_t bytes_before = write.spares_disk() ? open_bytes() : 0;
  WriteOutcome outcome =
      Execution(write, tables_, transaction_, {Next(sealed_), time_}, evaluator, counters).Run(id_);
  // A retry may be split among the nodes in another way, and must find the same receipt.
  if (const std::vector<uint32_t>& origins = request.work->origins; !origins.empty()) {
    for (Refusal& refusal : outcome.refusals) refusal.operation = origins[refusal.operation];
  }
  // A write that changed nothing still needs its receipt: retried later, it might change something.
  // But refusals must not fill the disk's reserve. If a crash loses such a receipt, a retry is the
  // first attempt to have any effect, or else is told that its outcome is unknown.
  const bool is_journalled =
      !write.spares_disk() || outcome.rows > 0 || open_bytes() != bytes_before;
  if (wants_receipt) {
    Receipt receipt{request.writer, request.number, request.acknowledged, outcome};
    receipts_.Add(receipt, time_);
    if (is_journalled) open_receipts_.push_back(std::move(receipt));
  }
  open_ = open_ || !open_receipts_.empty() || open_bytes() > 0;
  return outcome;
}

Time Partition::NextExpiry() const {
  Time next = Time::max();
  for (const TableWriter* table : tables_.expiring()) next = std::min(next, table->NextExpiry());
  return next;
}

size_t Partition::Expire(Time now, size_t most_rows, Counters& counters) {
  if (NextExpiry() > now) return 0;
  const TableWriter* due = std::ranges::min(tables_.expiring(), {}, &TableWriter::NextExpiry);
  TableWriter& table = *tables_.Find(due->table().schema().id);
  const size_t most_bytes = table.open_bytes() + limits::kRowBytes;
  size_t examined = 0;
  size_t expired = 0;
  for (; examined < most_rows && table.NextExpiry() <= now && table.open_bytes() < most_bytes;
       ++examined) {
    if (table.ExpireNext(now)) ++expired;
  }
  time_ = std::max(time_, now);
  open_ = open_ || expired > 0;
  counters.Add(Counter::kExpired, expired);
  return examined;
}

size_t Partition::Seal(ByteWriter& out) {
  size_t changes = 0;
  std::vector<Renewals> renewals;
  for (TableWriter* table : tables_.open()) {
    if (table->changes().size() > 0) sections_.push_back(table->changes().View());
    changes += table->changes().size();
    table->CountLogged(table->changes().size());
    if (const std::span keys = table->renewed(); !keys.empty() && keys.front().size() > 0) {
      renewals.push_back({table->table().schema().id, ViewsOf(keys)});
    }
  }
  sealed_ = Next(sealed_);
  epochs_.Note(epoch_, sealed_);
  const size_t start = out.size();
  ChangeRecord::Write({id_, epoch_, sealed_, time_}, sections_, open_receipts_, out, renewals);
  unsaved_bytes_ += out.size() - start;
  tables_.ClearOpen();
  sections_.clear();
  open_receipts_.clear();
  open_ = false;
  return changes;
}

Checkpoint Partition::TakeCheckpoint() {
  Require(!open_, "a checkpoint of an open record");
  return {sealed_, time_, epochs_, receipts_, tables_};
}

}  // namespace livegrid::node
