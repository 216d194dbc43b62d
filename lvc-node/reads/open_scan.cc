#include "lvc-node/reads/open_scan.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "common/api/table_gone.h"

namespace livegrid::node {

void OpenScan::Begin(const ScanRequest& request, const Replicas& replicas,
                     CommitPipeline& pipeline) {
  const absl::Status status = TakeSnapshot(request, replicas, pipeline);
  if (!status.ok()) Fail(status);
}

absl::Status OpenScan::TakeSnapshot(const ScanRequest& request, const Replicas& replicas,
                                    CommitPipeline& pipeline) {
  const Catalogue& catalogue = replicas.map()->catalogue;
  std::vector<SchemaPtr> schemas = {catalogue.Find(request.table)};
  for (const TableId table : request.further_tables) schemas.push_back(catalogue.Find(table));
  if (std::ranges::count(schemas, nullptr) > 0) return TableGone();
  if (request.pushed_down && request.conditions.size() != 1) {
    return InvalidArgument("a query that is pushed down has one condition, not {}",
                           request.conditions.size());
  }
  std::vector<Replica*> primaries;
  std::vector<Partition*> partitions;
  for (const PartitionId id : request.partitions) {
    LG_ASSIGN_OR_RETURN(primaries.emplace_back(), replicas.ForReading(id, request.map_version));
    partitions.push_back(&primaries.back()->partition());
  }
  context_.counters.Add(Counter::kScans);
  pipeline.Seal();
  for (SchemaPtr& schema : schemas) {
    tables_.emplace_back(std::move(schema), request.conditions, request.pushed_down.get(),
                         partitions, context_.tuning, context_.loop);
  }
  pipeline.AfterCommit(primaries, lifetime_.Guard([this](const absl::Status& status) {
    if (!status.ok()) return Fail(status);
    committed_ = true;
    Continue();
  }));
  return absl::OkStatus();
}

void OpenScan::Fail(const absl::Status& cause) {
  tables_.clear();
  error_.Update(cause);
  continue_.Pull();
}

void OpenScan::Next(Callback<absl::StatusOr<ScanPage>> done) {
  waited_ = Waited();
  paged_.reset();
  reader_ = std::move(done);
  Continue();
}

void OpenScan::Continue() {
  if (!reader_) return;
  if (!error_.ok()) return std::exchange(reader_, nullptr)(error_);
  if (!committed_) return;
  absl::StatusOr<std::optional<ScanPage>> page = tables_.front().Advance(context_.counters);
  if (!page.ok()) return std::exchange(reader_, nullptr)(page.status());
  if (!page->has_value()) return continue_.PullInBackground();
  if ((*page)->last && tables_.size() > 1) {
    (*page)->last = false;
    tables_.pop_front();
  }
  paged_ = context_.loop.Now();
  std::exchange(reader_, nullptr)(**std::move(page));
}

size_t OpenScan::HeldBytes() const {
  size_t bytes = 0;
  for (const TableScan& table : tables_) bytes += table.HeldBytes();
  return bytes;
}

}  // namespace livegrid::node
