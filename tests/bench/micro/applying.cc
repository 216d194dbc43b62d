#include <array>
#include <memory>

#include "lvc-node/partition/partition.h"
#include "tests/bench/micro/market.h"

namespace livegrid::micro {
namespace {

// One partition that holds the whole market, and a follower of it.
class Replicas {
 public:
  Replicas() {
    const std::array<ColumnIndex, 6> all = {1, 2, 3, 4, 5, 6};
    const uint16_t group = batch_.Group(market_.schema(), all);
    for (const Market::Order& order : market_.orders()) {
      Market::Append(order, batch_.columns(group));
      batch_.Add({.kind = OperationKind::kAdd, .group = group});
      if (batch_.size() == 1000) Apply(Execute(Finish()));
    }
  }

  // Single-row updates, each its own transaction.
  WriteRequest Draw() {
    const std::array given = {Market::kId, Market::kPrice, Market::kVolume};
    const uint16_t group = batch_.Group(market_.schema(), given);
    const Changes& changes = market_.Draw();
    for (size_t i = 0; i < given.size(); ++i) {
      batch_.columns(group)[i].AppendAll(changes.after[given[i]]);
    }
    while (batch_.size() < Market::kBatch) {
      batch_.Add({.kind = OperationKind::kUpdate, .group = group});
    }
    return Finish();
  }

  ChangeRecord Execute(const WriteRequest& request) {
    const node::PreparedWrite write(request, map_->catalogue, 1);
    const WriteOutcome outcome = Must(primary_.Execute(write, {}, {}, evaluator_, counters_));
    Require(outcome.refusals.empty(), "a write was refused");
    ByteWriter record;
    primary_.Seal(record);
    return Must(ChangeRecord::Decode(record.Finish()));
  }

  void Apply(const ChangeRecord& record) {
    Require(follower_.Apply(record).ok(), "a record was refused");
  }

 private:
  WriteRequest Finish() {
    auto work = std::make_shared<WriteWork>();
    work->routes.resize(batch_.size());
    work->batch = Must(WriteBatch::Decode(batch_.Finish()));
    return {.work = std::move(work)};
  }

  Market market_;
  ClusterMapPtr map_ = std::make_shared<ClusterMap>(ClusterMap{.catalogue = market_.catalogue()});
  node::Partition primary_{PartitionId{}, map_, Tuning()};
  node::Partition follower_{PartitionId{}, map_, Tuning()};
  WriteBatchBuilder batch_;
  Evaluator evaluator_;
  Counters counters_;
};

// From a decoded batch to a sealed record.
void ExecuteUpdates(benchmark::State& state) {
  Replicas replicas;
  while (state.KeepRunning()) replicas.Execute(Untimed(state, [&] { return replicas.Draw(); }));
  ReportChanges(state);
}
BENCHMARK(ExecuteUpdates)->Iterations(1000);

void ApplyRecords(benchmark::State& state) {
  Replicas replicas;
  while (state.KeepRunning()) {
    replicas.Apply(Untimed(state, [&] { return replicas.Execute(replicas.Draw()); }));
  }
  ReportChanges(state);
}
BENCHMARK(ApplyRecords)->Iterations(1000);

}  // namespace
}  // namespace livegrid::micro
