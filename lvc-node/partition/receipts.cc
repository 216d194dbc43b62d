#include "lvc-node/partition/receipts.h"

#include <algorithm>

#include "common/api/cluster_map.h"
#include "common/base/limits.h"

namespace livegrid::node {
namespace {

absl::Status Forgotten(BatchNumber number) {
  return OutcomeUnknown(
      "outcome unknown: write {} may have been applied, but its receipt is gone. Receipts are kept "
      "until acknowledged, within a limit of {} minutes; a writer's numbers must rise",
      Raw(number), limits::kRetryHorizon.count());
}

}  // namespace

absl::StatusOr<const WriteOutcome*> Receipts::Find(const WriteRequest& request,
                                                   BatchNumber previous) const {
  BatchNumber last{};
  if (const auto writer = by_id_.find(request.writer); writer != by_id_.end()) {
    const std::vector<Receipt>& receipts = writer->second->receipts;
    last = receipts.back().number;
    if (request.number <= last) {
      const auto found = std::ranges::lower_bound(receipts, request.number, {}, &Receipt::number);
      if (found->number != request.number) return Forgotten(request.number);
      return &found->outcome;
    }
  } else if (request.first_sent <= horizon_ + kFirstSentMargin) {
    return Forgotten(request.number);
  }
  if (previous > std::max(last, request.acknowledged)) {
    return Unavailable("write {} arrived before write {}", Raw(request.number), Raw(previous));
  }
  return static_cast<const WriteOutcome*>(nullptr);
}

void Receipts::Add(const Receipt& receipt, Time time) {
  const auto [entry, is_new] = by_id_.try_emplace(receipt.writer);
  if (is_new) entry->second = writers_.emplace(writers_.end());
  writers_.splice(writers_.end(), writers_, entry->second);
  Writer& writer = writers_.back();
  writer.time = time;
  std::vector<Receipt>& receipts = writer.receipts;
  auto kept = std::ranges::upper_bound(receipts, receipt.acknowledged, {}, &Receipt::number);
  if (kept == receipts.begin() && receipts.size() == limits::kReceiptsPerWriter) ++kept;
  receipts.erase(receipts.begin(), kept);
  receipts.push_back(receipt);

  while (writers_.front().time + limits::kRetryHorizon < time ||
         writers_.size() > limits::kWritersPerPartition) {
    horizon_ = writers_.front().time;
    by_id_.erase(writers_.front().receipts.back().writer);
    writers_.pop_front();
  }
}

void Receipts::Write(ByteWriter& out) const {
  out.Put(horizon_);
  for (const Writer& writer : writers_) {
    for (const Receipt& receipt : writer.receipts) {
      out.Put(writer.time);
      receipt.Write(out);
    }
  }
}

absl::Status Receipts::Read(ByteReader& in) {
  horizon_ = in.Get<Time>();
  while (!in.rest().empty()) {
    const auto time = in.Get<Time>();
    const Receipt receipt = Receipt::Read(in);
    if (in.ok()) Add(receipt, time);
  }
  return in.ok() ? absl::OkStatus() : DataLoss("the receipts are cut short");
}

}  // namespace livegrid::node
