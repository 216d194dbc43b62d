#include "cli/bench/workloads.h"

#include <algorithm>
#include <map>
#include <random>

namespace livegrid::cli::bench {
namespace {

constexpr size_t kTopRows = 20;

class QueryDice {
 public:
  Query Draw(Query::Shape shape, size_t symbols, bool with_owner) {
    Query query{.shape = shape, .volume_above = 1 + Below(OrderTable::kMaxVolume / 2)};
    while (query.symbols.size() < symbols) {
      const uint32_t symbol = Below(OrderTable::kSymbols);
      if (std::ranges::count(query.symbols, symbol) == 0) query.symbols.push_back(symbol);
    }
    if (with_owner) query.owner = Below(OrderTable::kOwners);
    return query;
  }

 private:
  uint32_t Below(uint32_t bound) { return static_cast<uint32_t>(random_() % bound); }

  std::mt19937_64 random_{2};
};

}  // namespace

std::string Query::Text() const {
  std::string condition;
  for (const uint32_t symbol : symbols) {
    condition += fmt::format("{}'{}'", condition.empty() ? "symbol in (" : ", ",
                             OrderTable::SymbolName(symbol));
  }
  condition += fmt::format("{}volume > {}", symbols.empty() ? "" : ") and ", volume_above);
  if (owner) condition += fmt::format(" and owner = '{}'", OrderTable::OwnerName(*owner));
  if (shape == Shape::kVolumeBySymbol) {
    return fmt::format("select symbol, sum(volume) as total from orders where {} group by symbol",
                       condition);
  }
  return fmt::format(
      "select * from orders where {}{}", condition,
      shape == Shape::kTopByVolume ? fmt::format(" order by volume desc limit {}", kTopRows) : "");
}

std::vector<Query> OrderQueries(size_t count) {
  QueryDice dice;
  std::vector<Query> queries(count);
  for (Query& query : queries) query = dice.Draw(Query::Shape::kRows, 2, /*with_owner=*/true);
  return queries;
}

std::vector<Query> LeaderboardQueries(size_t windows) {
  QueryDice dice;
  std::vector<Query> queries(windows + (windows / 10));
  for (size_t i = 0; i < queries.size(); ++i) {
    queries[i] = i < windows ? dice.Draw(Query::Shape::kTopByVolume, 4, /*with_owner=*/false)
                             : dice.Draw(Query::Shape::kVolumeBySymbol, 0, /*with_owner=*/true);
  }
  return queries;
}

Answers::Answers(const OrderTable& table) : rows_(table.rows()), by_symbol_(OrderTable::kSymbols) {
  for (uint32_t id = 0; id < rows_.size(); ++id) by_symbol_[rows_[id].symbol].push_back(id);
}

std::vector<uint32_t> Answers::Matching(const Query& query) const {
  std::vector<uint32_t> ids;
  const auto take = [&](const std::vector<uint32_t>& candidates) {
    std::ranges::copy_if(candidates, std::back_inserter(ids), [&](uint32_t id) {
      const OrderTable::Row& row = rows_[id];
      return row.volume > query.volume_above && query.owner.value_or(row.owner) == row.owner;
    });
  };
  if (query.symbols.empty()) std::ranges::for_each(by_symbol_, take);
  for (const uint32_t symbol : query.symbols) take(by_symbol_[symbol]);
  return ids;
}

// The key is each row's first value.
Answers::Rows Answers::Result(const Query& query) const {
  std::vector<uint32_t> ids = Matching(query);
  Rows result;
  if (query.shape == Query::Shape::kVolumeBySymbol) {
    std::map<uint32_t, Int128> sums;
    for (const uint32_t id : ids) sums[rows_[id].symbol] += rows_[id].volume;
    for (const auto& [symbol, sum] : sums) {
      result.push_back({OrderTable::SymbolName(symbol), Decimal{.unscaled = sum}});
    }
    return result;
  }
  if (query.shape == Query::Shape::kTopByVolume) {
    std::ranges::sort(ids, {}, [&](uint32_t id) { return std::pair(-rows_[id].volume, id); });
    ids.resize(std::min(ids.size(), kTopRows));
  }
  for (const uint32_t id : ids) result.push_back(OrderTable::Values(id, rows_[id]));
  return result;
}

absl::Status Answers::Check(const Query& query, const client::LiveCopy& copy) const {
  LG_RETURN_IF_ERROR(copy.status());
  const Rows expected = Result(query);
  const auto is_held = [&](const std::vector<Value>& row) {
    const std::optional<size_t> found = copy.Find(std::span(row).first(1));
    return found && copy.Row(*found) == row;
  };
  const auto right = static_cast<size_t>(std::ranges::count_if(expected, is_held));
  if (right == expected.size() && right == copy.size()) return absl::OkStatus();
  return DataLoss("a copy is wrong: it has {} rows, and {} of the {} that it should, for: {}",
                  copy.size(), right, expected.size(), query.Text());
}

}  // namespace livegrid::cli::bench
