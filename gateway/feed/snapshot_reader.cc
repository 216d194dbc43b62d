#include "gateway/feed/snapshot_reader.h"

namespace livegrid::gateway {

SnapshotReader::SnapshotReader(Router& router, const ScanRequest& request, Trigger& wake)
    : wake_(wake), cut_(router.Origin()) {
  for (auto& stream : router.Scan(request)) parts_.push_back({std::move(stream)});
  unheard_ = unfinished_ = parts_.size();
  for (Part& part : parts_) Request(part);
}

void SnapshotReader::Request(Part& part) {
  part.stream->Next([this, &part](absl::StatusOr<ScanPage> page) {
    error_.Update(page.status());
    wake_.Pull();
    if (!page.ok()) return;
    part.page = *std::move(page);
    if (std::exchange(part.heard, true)) return;
    for (const auto& [partition, sequence] : part.page->cut) cut_[partition] = sequence;
    --unheard_;
  });
}

std::optional<ScanPage> SnapshotReader::Take() {
  for (Part& part : parts_) {
    if (!part.page) continue;
    if (part.page->last) {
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
