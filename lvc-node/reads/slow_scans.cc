#include "lvc-node/reads/slow_scans.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>
#include <vector>

#include "common/base/limits.h"

namespace livegrid::node {
namespace {

constexpr auto kPause = std::chrono::milliseconds(250);
constexpr auto kSlow = std::chrono::seconds(1);
constexpr size_t kBytesWhenShort = 16 * limits::kMiB;

}  // namespace

SlowScans::Entry::Entry(SlowScans& all, Scan& scan)
    : scans_(all.scans_), serial_(++all.last_serial_) {
  (*scans_)[serial_] = &scan;
  all.LookSoon();
}

void SlowScans::LookSoon() {
  if (!std::exchange(will_look_, true)) look_.PullAt(context_.loop.Now() + kPause);
}

size_t SlowScans::TableBytes() const {
  size_t bytes = 0;
  replicas_.ForEach([&](Replica& replica) {
    replica.partition().tables().ForEach(
        [&](const TableWriter& writer) { bytes += writer.table().bytes(); });
  });
  return bytes;
}

void SlowScans::Look() {
  struct Slow {
    Duration silence;
    size_t bytes;
    Scan* scan;
  };
  will_look_ = false;
  if (empty()) return;
  LookSoon();

  std::vector<Slow> slow;
  size_t held = 0;
  for (const auto& [serial, scan] : *scans_) {
    const size_t bytes = scan->Waited() >= kSlow ? scan->HeldBytes() : 0;
    if (bytes > 0) slow.push_back({scan->Silence(), bytes, scan});
    held += bytes;
  }
  const absl::Status shortage =
      context_.shortage ? context_.shortage->Get()->memory : absl::OkStatus();
  size_t limit = shortage.ok() ? limits::kSlowSnapshotBytes : kBytesWhenShort;
  if (held <= limit) return;
  if (shortage.ok()) limit = std::max(limit, TableBytes());

  const absl::Status cause = WithContext(
      "the snapshot was read too slowly",
      shortage.ok() ? LimitExceeded("the old rows that a node keeps for slow readers are over the "
                                    "limit of {} MiB",
                                    limit / limits::kMiB)
                    : shortage);
  std::ranges::sort(slow, std::greater(), &Slow::silence);
  for (auto next = slow.begin(); held > limit; held -= next++->bytes) next->scan->TakeAway(cause);
}

}  // namespace livegrid::node
