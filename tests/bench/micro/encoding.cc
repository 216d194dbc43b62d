#include <numeric>
#include <vector>

#include "common/data/deltas.h"
#include "tests/bench/micro/market.h"

namespace livegrid::micro {
namespace {

void EncodeRecord(benchmark::State& state) {
  Market market;
  while (state.KeepRunning()) {
    const Changes& changes = Untimed(state, [&]() -> auto& { return market.Draw(); });
    ByteWriter out;
    ChangeRecord::Write({}, {&changes, 1}, {}, out);
    benchmark::DoNotOptimize(out.Finish());
  }
  ReportChanges(state);
}
BENCHMARK(EncodeRecord)->Iterations(1000);

// Each change is an add to one subscription, which selects every column.
void EncodeDeltas(benchmark::State& state) {
  Market market;
  const std::vector presence(Market::kBatch, Presence::kChanged);
  const std::vector kinds(Market::kBatch, EventKind::kAdd);
  const std::vector subscriptions(Market::kBatch, SubscriptionId{1});
  std::vector<uint32_t> rows(Market::kBatch);
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<Deltas::Field> fields(Market::kVolume);
  while (state.KeepRunning()) {
    const Changes& changes = Untimed(state, [&]() -> auto& { return market.Draw(); });
    for (uint32_t i = 0; i < fields.size(); ++i) {
      fields[i] = {FieldId{i}, presence, changes.after[Market::kId + i]};
    }
    benchmark::DoNotOptimize(Deltas::Encode(Market::kBatch, fields, {subscriptions, rows, kinds}));
  }
  ReportChanges(state);
}
BENCHMARK(EncodeDeltas)->Iterations(1000);

}  // namespace
}  // namespace livegrid::micro
