#include "lvc-node/reads/scan_watch.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>

#include "common/base/limits.h"

namespace livegrid::node {
namespace {

constexpr auto kPause = std::chrono::milliseconds(250);
constexpr auto kSlow = std::chrono::seconds(1);
constexpr size_t kBytesWhenShort = 16 * limits::kMiB;

bool IsGone(const OpenScan::Handle& scan) { return scan.expired(); }

}  // namespace

void ScanWatch::Add(const OpenScan& scan) {
  if (scans_.empty()) look_.PullAt(context_.loop.Now() + kPause);
  scans_.push_back(scan.handle());
}

bool ScanWatch::empty() const { return std::ranges::all_of(scans_, IsGone); }

void ScanWatch::Look() {
  std::erase_if(scans_, IsGone);
  if (scans_.empty()) return;
  look_.PullAt(context_.loop.Now() + kPause);

  std::vector<SlowScan> slow;
  for (const OpenScan::Handle& handle : scans_) {
    OpenScan& scan = **handle.lock();
    if (scan.Age() >= limits::kSnapshotDeadline) {
      scan.Fail(DeadlineExceeded("the snapshot was not read within the limit of {} minutes",
                                 limits::kSnapshotDeadline.count()));
    }
    const size_t bytes = scan.Waited() >= kSlow ? scan.HeldBytes() : 0;
    if (bytes > 0) slow.push_back({scan.Silence(), bytes, &scan});
  }
  FailTheSlowest(std::move(slow));
}

void ScanWatch::FailTheSlowest(std::vector<SlowScan> slow) const {
  size_t held = 0;
  for (const SlowScan& one : slow) held += one.bytes;
  const absl::Status shortage = context_.CurrentShortage().memory;
  size_t limit = shortage.ok() ? limits::kSlowSnapshotBytes : kBytesWhenShort;
  if (held <= limit) return;
  if (shortage.ok()) {
    size_t tables = 0;
    replicas_.ForEach([&](Replica& replica) { tables += replica.partition().tables().bytes(); });
    limit = std::max(limit, tables);
  }

  const absl::Status cause = WithContext(
      "the snapshot was read too slowly",
      shortage.ok() ? LimitExceeded("the old rows that a node keeps for slow readers are over the "
                                    "limit of {} MiB",
                                    limit / limits::kMiB)
                    : shortage);
  std::ranges::sort(slow, std::greater(), &SlowScan::silence);
  for (auto next = slow.begin(); held > limit; held -= next++->bytes) next->scan->Fail(cause);
}

}  // namespace livegrid::node
