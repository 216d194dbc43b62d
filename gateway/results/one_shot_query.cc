#include "gateway/results/one_shot_query.h"

#include "common/base/limits.h"
#include "common/data/system_tables.h"
#include "gateway/results/result_rows.h"
#include "gateway/session/subscription_set.h"

namespace livegrid::gateway {

OneShotQuery::OneShotQuery(const FeedContext& context, ResultReader& reader, size_t max_bytes)
    : context_(context),
      reader_(reader),
      result_(*reader.plan, max_bytes),
      holding_(*reader.owner.account()) {
  const std::shared_ptr<const SelectPlan>& plan = reader.plan;
  ScanRequest request{.table = plan->table->id,
                      .conditions = {ExpressionPtr(plan, &plan->condition)},
                      .pushed_down = plan};
  constexpr Snapshot::Use kOnce = Snapshot::Use::kOnce;
  if (IsComputedTable(request.table)) {
    snapshot_ = std::make_unique<ComputedScan>(context.computed, request, kOnce, context.tuning,
                                               context.wake);
  } else {
    snapshot_ =
        std::make_unique<SnapshotReader>(context.router, std::move(request), kOnce, context.wake);
  }
}

absl::Status OneShotQuery::MergePage() {
  LG_RETURN_IF_ERROR(snapshot_->error());
  const std::optional<ScanPage> page = reader_.owner.IsPaused() ? std::nullopt : snapshot_->Take();
  if (!page) return absl::OkStatus();
  context_.wake.Pull();
  for (const QueryCost& cost : page->costs) {
    reader_.owner.Charge(reader_.subscription, {cost.time, cost.faults});
  }
  if (!page->partial.empty()) LG_RETURN_IF_ERROR(result_.Merge(page->partial));
  holding_.Track(result_.bytes());
  if (holding_.bytes() > limits::kMiB) LG_RETURN_IF_ERROR(reader_.owner.account()->CheckMemory());
  if (!snapshot_->finished()) return absl::OkStatus();
  snapshot_.reset();
  LG_RETURN_IF_ERROR(result_.Finish());
  if (reader_.plan->window) reader_.total = result_.total();
  return absl::OkStatus();
}

std::optional<absl::Status> OneShotQuery::Advance() {
  if (snapshot_) {
    absl::Status merged = MergePage();
    return merged.ok() ? std::nullopt : std::optional(std::move(merged));
  }
  if (!reader_.owner.HasRoom()) return std::nullopt;
  const std::vector<Column> rows = result_.TakeRows(context_.tuning.scan_page_bytes);
  if (rows.empty() || rows.front().size() == 0) return absl::OkStatus();
  const std::vector adds(rows.front().size(), ChangeKind::kAdd);
  SendRows(reader_, Changes::Of({}, adds, ViewsOf(rows)), context_.delivery);
  context_.wake.Pull();
  return std::nullopt;
}

}  // namespace livegrid::gateway
