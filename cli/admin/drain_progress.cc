#include "cli/admin/drain_progress.h"

#include <algorithm>
#include <utility>

#include "cli/output/terminal_text.h"
#include "client/cpp/retry.h"

namespace livegrid::cli {
namespace {

size_t CountInvolving(const GridStatus& status, NodeId node) {
  return std::ranges::count_if(status.partitions, [&](const GridStatus::Partition& partition) {
    return std::ranges::count(partition.in_sync, node) +
               std::ranges::count(partition.target, node) >
           0;
  });
}

}  // namespace

DrainProgress::DrainProgress(const AdminResponse& started, Time now,
                             std::function<void(std::string_view)> say)
    : node_(started.node),
      since_(started.map_version),
      say_(std::move(say)),
      name_(fmt::format("node {}", Raw(node_))),
      last_progress_(now) {}

absl::StatusOr<bool> DrainProgress::Observe(const absl::StatusOr<GridStatus>& status, Time now) {
  if (!status.ok() || status->map_version < since_) {
    LG_RETURN_IF_ERROR(RideOut(
        status.ok() ? Unavailable("the gateway has not heard of the drain") : status.status(),
        now));
    return false;
  }
  outage_began_.reset();
  const auto node = std::ranges::find(status->nodes, node_, &GridStatus::Node::id);
  if (node != status->nodes.end()) {
    name_ = fmt::format("node \"{}\"", Excerpt(node->name));
    if (!node->draining) return Aborted("{} has been undrained", name_);
  }
  const size_t left = CountInvolving(*status, node_);
  if (left == 0) return true;
  if (std::exchange(left_, left) != left) {
    say_(fmt::format("{} left on {}", Counted(left, "partition"), name_));
    last_progress_ = now;
    last_complaint_.clear();
  }
  SayIfStuck(*status, now);
  return false;
}

absl::Status DrainProgress::RideOut(const absl::Status& outage, Time now) {
  if (!absl::IsUnavailable(outage)) return outage;
  if (!outage_began_) {
    outage_began_ = now;
    say_(fmt::format("waiting for a gateway: {}", Message(outage)));
  }
  if (now - *outage_began_ < client::kPatience) return absl::OkStatus();
  return Unavailable("no answer for {} s: {}\nThe drain goes on; run this again to wait for it.",
                     client::kPatience.count(), Message(outage));
}

void DrainProgress::SayIfStuck(const GridStatus& status, Time now) {
  if (now - last_progress_ < kStuckAfter) return;
  std::string complaint =
      fmt::format("no partition has left {} for {} s; still waiting", name_, kStuckAfter.count());
  for (const std::string& reason : status.reasons) complaint += "\n  " + reason;
  if (std::exchange(last_complaint_, complaint) != complaint) say_(complaint);
}

}  // namespace livegrid::cli
