#include "tests/bench/topics.h"

#include "cli/bench/workloads.h"

namespace livegrid::peers {

Topics Topics::OfQueries(size_t queries) {
  Topics all;
  all.by_owner_ = true;
  for (uint32_t symbol = 0; symbol < OrderTable::kSymbols; ++symbol) {
    for (uint32_t owner = 0; owner < OrderTable::kOwners; ++owner) {
      all.topics_.push_back({OrderTable::SymbolName(symbol) + "." + OrderTable::OwnerName(owner)});
    }
  }
  for (const cli::bench::Query& query : cli::bench::OrderQueries(queries)) {
    for (const uint32_t symbol : query.symbols) {
      ++all.topics_[(symbol * OrderTable::kOwners) + *query.owner].subscriptions;
    }
  }
  return all;
}

Topics Topics::OfFanout() {
  Topics all;
  for (uint32_t symbol = 0; symbol < OrderTable::kSymbols; ++symbol) {
    all.topics_.push_back({OrderTable::SymbolName(symbol)});
  }
  const cli::bench::Query query = cli::bench::FanoutQueries(1).front();
  for (const uint32_t symbol : query.symbols) ++all.topics_[symbol].subscriptions;
  return all;
}

}  // namespace livegrid::peers
