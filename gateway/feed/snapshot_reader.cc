#include "gateway/feed/snapshot_reader.h"

namespace livegrid::gateway {

SnapshotReader::SnapshotReader(Router& router, TableId table,
                               const std::vector<ExpressionPtr>& conditions, Trigger& wake)
    : wake_(wake), cut_(router.Origin()) {
  for (auto& stream : router.Scan(table, conditions)) parts_.push_back({std::move(stream)});
  unfinished_ = parts_.size();
  for (Part& part : parts_) Request(part);
}

void SnapshotReader::Request(Part& part) {
  part.stream->Next([this, &part](absl::StatusOr<ScanPage> page) {
    error_.Update(page.status());
    if (page.ok()) part.page = *std::move(page);
    wake_.Pull();
  });
}

std::optional<ScanPage> SnapshotReader::Take() {
  for (Part& part : parts_) {
    if (!part.page) continue;
    if (part.page->last) {
      for (const auto& [partition, sequence] : part.page->cut) cut_[partition] = sequence;
      part.stream.reset();
      --unfinished_;
    } else {
      Request(part);
    }
    return std::exchange(part.page, std::nullopt);
  }
  return std::nullopt;
}

}  // namespace livegrid::gateway
