#include "gateway/admin/administrator.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "common/base/limits.h"
#include "gateway/admin/map_facts.h"
#include "gateway/admin/node_edits.h"
#include "gateway/admin/recovery.h"
#include "gateway/admin/status_report.h"

namespace livegrid::gateway {
namespace {

constexpr std::chrono::seconds kStatusPatience{1};
constexpr std::chrono::seconds kInventoryPatience{5};
constexpr auto kLeasePatience = 3 * limits::kLease;
constexpr std::chrono::milliseconds kLeasePause{100};

// Other things are drawn from the same seed, the grid's first history perhaps among them.
constexpr uint64_t kSeedSalt = 0x9e3779b97f4a7c15;

bool IsStandalone(const ClusterMap& map) {
  return std::ranges::any_of(map.nodes, [](const NodeEntry& node) { return node.address.empty(); });
}

}  // namespace

Administrator::Administrator(Context context)
    : context_(std::move(context)), random_(context_.seed ^ kSeedSalt) {}

void Administrator::GetStatus(Callback<absl::StatusOr<GridStatus>> done) {
  // The answers are read against the map that they were asked under.
  const auto map = std::make_shared<const ClusterMap>(context_.map());
  NodeIds primaries;
  for (const NodeEntry& node : map->nodes) {
    const auto led = std::ranges::find(map->partitions, node.id, &Placement::primary);
    if (led != map->partitions.end()) primaries.push_back(node.id);
  }
  PollNodes<NodeHeads>(
      context_.loop, primaries, kStatusPatience,
      [&](NodeId node, Callback<absl::StatusOr<NodeHeads>> answer) {
        const auto leads = [&](const Placement& placement) { return placement.primary == node; };
        context_.nodes.Find(node).Heads({map->version, PartitionsWhere(*map, leads)},
                                        std::move(answer));
      },
      lifetime_.Guard(
          [this, map, done = std::move(done)](const NodeAnswers<NodeHeads>& heads) mutable {
            const absl::Status health =
                context_.coordinator_health ? context_.coordinator_health() : absl::OkStatus();
            done(ReportStatus(*map, heads, context_.matched(), health));
          }));
}

void Administrator::Administer(AdminRequest request, Done done) {
  context_.loop.Post(
      lifetime_.Guard([this, request = std::move(request), done = std::move(done)]() mutable {
        AttemptOnceDown(context_.loop.Now() + kLeasePatience, std::move(request), std::move(done));
      }));
}

void Administrator::AttemptOnceDown(Time deadline, AdminRequest request, Done done) {
  const Time now = context_.loop.Now();
  const bool waits = request.action == AdminRequest::Action::kForget && now < deadline &&
                     !IsStandalone(context_.map()) && HoldsLease(context_.map(), request.node);
  if (!waits) return Attempt(std::move(request), std::move(done));
  context_.loop.PostAt(now + kLeasePause,
                       lifetime_.Guard([this, deadline, request = std::move(request),
                                        done = std::move(done)]() mutable {
                         AttemptOnceDown(deadline, std::move(request), std::move(done));
                       }));
}

void Administrator::Attempt(AdminRequest request, Done done) {
  if (IsStandalone(context_.map())) {
    return done(FailedPrecondition(
        "this grid is one \"livegrid serve\" process; drain, undrain, forget and recover are for a "
        "cluster of lvc-nodes"));
  }
  using Action = AdminRequest::Action;
  if (request.action == Action::kRecover) return Recover(std::move(request), std::move(done));
  const auto edit = request.action == Action::kDrain     ? Drain
                    : request.action == Action::kUndrain ? Undrain
                                                         : Forget;
  // Even an edit that changes nothing is swapped in, which proves that the map was current.
  ClusterMap next = context_.map();
  absl::StatusOr<AdminResponse> response = edit(next, request.node);
  Commit(std::move(next), std::move(response), std::move(request), std::move(done));
}

void Administrator::Recover(AdminRequest request, Done done) {
  const ClusterMap& map = context_.map();
  const auto orphaned = [&](const Placement& placement) { return IsOrphaned(map, placement); };
  if (std::ranges::none_of(map.partitions, orphaned)) {
    return done(AdminResponse{
        .lines = {"nothing to recover: no partition has lost all its in-sync replicas"},
        .map_version = map.version});
  }
  const NodeIds live = LiveNodes(map);
  PollNodes<std::vector<StoredReplica>>(
      context_.loop, live, kInventoryPatience,
      [&](NodeId node, auto answer) { context_.nodes.Find(node).Inventory(std::move(answer)); },
      lifetime_.Guard([this, version = map.version, live, request = std::move(request),
                       done = std::move(done)](const Inventories& inventories) mutable {
        ClusterMap next = context_.map();
        // Leases come and go without a new version, so the swap alone would not notice.
        if (next.version != version || LiveNodes(next) != live) {
          return Attempt(std::move(request), std::move(done));
        }
        absl::StatusOr<AdminResponse> response =
            PromoteStaleReplicas(next, inventories, request.accept_empty, HistoryId{random_() | 1});
        Commit(std::move(next), std::move(response), std::move(request), std::move(done));
      }));
}

void Administrator::Commit(ClusterMap next, absl::StatusOr<AdminResponse> response,
                           AdminRequest request, Done done) {
  if (!response.ok()) return done(std::move(response));
  response->map_version = Next(next.version);
  context_.coordinator.CompareAndSwap(
      std::move(next), context_.loop,
      lifetime_.Guard([this, response = std::move(response), request = std::move(request),
                       done = std::move(done)](const absl::Status& swapped) mutable {
        if (!absl::IsAborted(swapped)) return done(swapped.ok() ? std::move(response) : swapped);
        // The map that won has been delivered by now, and is ignored only if it is no later one.
        if (context_.map().version < response->map_version) {
          return done(FailedPrecondition(
              "etcd has lost the cluster map that this gateway knows; stop every node and run "
              "\"livegrid recover --etcd ADDR --data-dir DIR\""));
        }
        Attempt(std::move(request), std::move(done));
      }));
}

}  // namespace livegrid::gateway
