// The queries of each benchmark, and their right answers, worked out without the query engine.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/bench/order_table.h"
#include "client/cpp/live_copy.h"

namespace livegrid::cli::bench {

struct Query {
  enum class Shape : uint8_t { kRows, kTopByVolume, kVolumeBySymbol };

  Shape shape = Shape::kRows;
  std::vector<uint32_t> symbols;  // All different; any symbol, if empty.
  std::optional<uint32_t> owner;
  uint32_t volume_above = 0;

  std::string Text() const;
};

// Each wants two symbols, an owner and a least volume.
std::vector<Query> OrderQueries(size_t count);
// `windows` top-20s of four symbols each, and a tenth as many sums by symbol of one owner each.
std::vector<Query> LeaderboardQueries(size_t windows);

class Answers {
 public:
  // The table must not change while this lives.
  explicit Answers(const OrderTable& table);

  // kDataLoss unless the copy holds exactly the query's result.
  absl::Status Check(const Query& query, const client::LiveCopy& copy) const;

 private:
  using Rows = std::vector<std::vector<Value>>;

  std::vector<uint32_t> Matching(const Query& query) const;
  Rows Result(const Query& query) const;

  std::span<const OrderTable::Row> rows_;
  std::vector<std::vector<uint32_t>> by_symbol_;
};

}  // namespace livegrid::cli::bench
