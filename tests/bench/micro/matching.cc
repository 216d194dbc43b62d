#include <malloc.h>

#include <vector>

#include "common/query/index/query_index.h"
#include "common/query/sql.h"
#include "tests/bench/micro/shapes.h"

namespace livegrid::micro {
namespace {

template <typename Query>
Expression Condition(Market& market, int64_t queries) {
  const std::string text = "select * from orders where " + Query(market, queries).Sql();
  return Must(CompileQuery(text, market.catalogue())).condition;
}

size_t HeapBytes() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

template <typename Query>
void Indexed(benchmark::State& state) {
  const int64_t queries = state.range();
  Market market(Query::kSkewed);
  const size_t empty = HeapBytes();
  QueryIndex index;
  for (int64_t n = 0; n < queries; ++n) index.Add(Condition<Query>(market, queries));
  state.counters["bytes_a_query"] = static_cast<double>(HeapBytes() - empty) / queries;

  std::vector<Match> matches;
  double events = 0;
  double candidates = 0;
  while (state.KeepRunning()) {
    const Changes& changes = Untimed(state, [&]() -> auto& { return market.Draw(); });
    for (uint32_t row = 0; row < Market::kBatch;) {
      const QueryIndex::Slice slice = index.MatchFrom(changes, row, matches);
      row = slice.end;
      events += matches.size();
      candidates += slice.candidates;
    }
  }
  ReportChanges(state);
  state.counters["events"] = {events / Market::kBatch, benchmark::Counter::kAvgIterations};
  state.counters["candidates"] = {candidates / Market::kBatch, benchmark::Counter::kAvgIterations};
}

// The best that compiling each query could give.
template <typename Query>
void NativeLoop(benchmark::State& state) {
  Market market(Query::kSkewed);
  std::vector<Query> queries;
  queries.reserve(state.range());
  for (int64_t n = 0; n < state.range(); ++n) queries.emplace_back(market, state.range());

  double events = 0;
  while (state.KeepRunning()) {
    Untimed(state, [&]() -> auto& { return market.Draw(); });
    for (const Market::Move& move : market.moves()) {
      events += std::ranges::count_if(queries, [&](const Query& query) {
        return query.Holds(move.before) || query.Holds(move.after);
      });
    }
  }
  ReportChanges(state);
  state.counters["events"] = {events / Market::kBatch, benchmark::Counter::kAvgIterations};
}

// A change here is one query going and another coming, among so many that stay.
template <typename Query>
void Churn(benchmark::State& state) {
  const int64_t queries = state.range();
  Market market(Query::kSkewed);
  QueryIndex index;
  std::vector<QueryId> ids(queries);
  for (QueryId& id : ids) id = index.Add(Condition<Query>(market, queries));

  std::vector<Expression> fresh(Market::kBatch);
  while (state.KeepRunning()) {
    Untimed(state, [&] {
      return std::ranges::generate(fresh, [&] { return Condition<Query>(market, queries); });
    });
    for (const Expression& condition : fresh) {
      QueryId& id = ids[market.Below(ids.size())];
      index.Remove(id);
      id = index.Add(condition);
    }
  }
  ReportChanges(state);
}

// The number of batches is fixed, or finding it would build each index several times.
template <int kBatches, int kMostQueries = 100'000>
void Sizes(benchmark::internal::Benchmark* run) {
  run->RangeMultiplier(10)->Range(1000, kMostQueries)->Iterations(kBatches);
}

BENCHMARK(Indexed<Orders>)->Apply(Sizes<1000>);
BENCHMARK(Indexed<Zipf>)->Apply(Sizes<300>);
BENCHMARK(Indexed<Ranges>)->Apply(Sizes<300>);
BENCHMARK(Indexed<WideRanges>)->Apply(Sizes<30>);
BENCHMARK(Indexed<Unanchored>)->Apply(Sizes<10>);
BENCHMARK(Indexed<Hot>)->Apply(Sizes<20>);
BENCHMARK(Indexed<Lists>)->Apply(Sizes<50>);

BENCHMARK(NativeLoop<Orders>)->Apply(Sizes<2>);
BENCHMARK(NativeLoop<Zipf>)->Apply(Sizes<2>);
BENCHMARK(NativeLoop<Ranges>)->Apply(Sizes<2>);
BENCHMARK(NativeLoop<WideRanges>)->Apply(Sizes<2>);
BENCHMARK(NativeLoop<Unanchored>)->Apply(Sizes<2>);
BENCHMARK(NativeLoop<Hot>)->Apply(Sizes<2>);
BENCHMARK(NativeLoop<Lists>)->Apply(Sizes<1>);

BENCHMARK(Churn<Orders>)->Apply(Sizes<10, 1'000'000>);
BENCHMARK(Churn<Ranges>)->Apply(Sizes<10, 1'000'000>);
BENCHMARK(Churn<Unanchored>)->Apply(Sizes<10>);
BENCHMARK(Churn<Hot>)->Apply(Sizes<10>);
BENCHMARK(Churn<Lists>)->Apply(Sizes<2, 10'000>);

}  // namespace
}  // namespace livegrid::micro
