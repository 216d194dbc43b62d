#include "cli/bench/workloads.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "cli/bench/dice.h"

namespace livegrid::cli::bench {
namespace {

class QueryDice {
 public:
  uint32_t Below(size_t bound) { return static_cast<uint32_t>(random_() % bound); }

  Query Draw(Query::Shape shape, size_t symbols, bool with_owner, bool skewed = false) {
    Query query{.shape = shape, .volume_above = 1 + Below(OrderTable::kMaxVolume / 2)};
    while (query.symbols.size() < symbols) {
      const uint32_t symbol =
          skewed ? DrawZipf(random_, OrderTable::kSymbols) : Below(OrderTable::kSymbols);
      if (std::ranges::count(query.symbols, symbol) == 0) query.symbols.push_back(symbol);
    }
    if (with_owner) query.owner = Below(OrderTable::kOwners);
    return query;
  }

  Query::Range Prices(uint32_t width) {
    const int64_t low = 1 + Below(OrderTable::kMaxCents - width + 1);
    return {low, low + width - 1};
  }

  // The factors of the `number`th of `count` are like no other's. The range starts at some point
  // among `prices`, and holds at most `millionths` of all rows.
  Query::Blend Blend(size_t number, size_t count, Query::Range prices, int64_t millionths) {
    Query::Blend blend{.a = static_cast<int64_t>(count + 1 + number),
                       .b = static_cast<int64_t>((3 * count) - number)};
    const int64_t cents = prices.low + Below(prices.high - prices.low + 1);
    blend.range.low = blend.Of(cents, 1 + Below(OrderTable::kMaxVolume));
    blend.range.high = blend.range.low + (millionths * blend.b);
    return blend;
  }

 private:
  std::mt19937_64 random_{2};
};

std::vector<Query> Generate(size_t count, absl::FunctionRef<Query(QueryDice&, size_t)> make) {
  QueryDice dice;
  std::vector<Query> queries(count);
  for (size_t i = 0; i < count; ++i) queries[i] = make(dice, i);
  return queries;
}

std::string Money(int64_t cents) { return fmt::format("{}.{:02}", cents / 100, cents % 100); }

std::string Condition(const Query& query) {
  std::vector<std::string> terms;
  if (!query.ids.empty()) terms.push_back(fmt::format("id in ({})", fmt::join(query.ids, ", ")));
  if (!query.symbols.empty()) {
    std::vector<std::string> names(query.symbols.size());
    std::ranges::transform(query.symbols, names.begin(), OrderTable::SymbolName);
    terms.push_back(fmt::format("symbol in ('{}')", fmt::join(names, "', '")));
  }
  if (query.price) {
    terms.push_back(
        fmt::format("price between {} and {}", Money(query.price->low), Money(query.price->high)));
  }
  if (const auto& blend = query.blend) {
    // Half a cent wider at each end, so that no rounding can decide.
    terms.push_back(fmt::format("price * {} + volume * {} between {}5 and {}5", blend->a, blend->b,
                                Money(blend->range.low - 1), Money(blend->range.high)));
  }
  if (query.volume_above > 0) terms.push_back(fmt::format("volume > {}", query.volume_above));
  if (query.owner) {
    terms.push_back(fmt::format("owner = '{}'", OrderTable::OwnerName(*query.owner)));
  }
  if (terms.empty()) return "";
  return fmt::format(" where {}{}", fmt::join(terms, " and "),
                     query.or_id ? fmt::format(" or id = {}", *query.or_id) : "");
}

}  // namespace

std::string Query::Text(std::string_view table) const {
  if (shape == Shape::kVolumeBySymbol) {
    return fmt::format("select symbol, sum(volume) as total from {}{} group by symbol", table,
                       Condition(*this));
  }
  return fmt::format(
      "select * from {}{}{}", table, Condition(*this),
      shape == Shape::kTopByVolume ? fmt::format(" order by volume desc limit {}", kTopRows) : "");
}

std::vector<Query> OrderQueries(size_t count) {
  return Generate(count, [](QueryDice& dice, size_t /*number*/) {
    return dice.Draw(Query::Shape::kRows, 2, /*with_owner=*/true);
  });
}

std::vector<Query> ZipfQueries(size_t count) {
  return Generate(count, [](QueryDice& dice, size_t /*number*/) {
    Query query = dice.Draw(Query::Shape::kRows, 2, /*with_owner=*/false, /*skewed=*/true);
    query.owner = OrderTable::kFirm;
    return query;
  });
}

std::vector<Query> HotQueries(size_t count) {
  std::vector<Query> queries = OrderQueries(count);
  for (Query& query : queries) query.or_id = OrderTable::kHotRow;
  return queries;
}

// A row's old and new values each meet one query in 10,000.
std::vector<Query> RangeQueries(size_t count) {
  return Generate(count, [](QueryDice& dice, size_t /*number*/) {
    Query query = dice.Draw(Query::Shape::kRows, 0, /*with_owner=*/false);
    query.price = dice.Prices(133);
    return query;
  });
}

std::vector<Query> WideRangeQueries(size_t count) {
  return Generate(count, [count](QueryDice& dice, size_t number) {
    constexpr uint32_t kTenth = OrderTable::kMaxCents / 10;
    const Query::Range prices = dice.Prices(kTenth + dice.Below(4 * kTenth));
    return Query{.price = prices, .blend = dice.Blend(number, count, prices, 150)};
  });
}

std::vector<Query> UnanchoredQueries(size_t count) {
  return Generate(count, [count](QueryDice& dice, size_t number) {
    return Query{.blend = dice.Blend(number, count, {1, OrderTable::kMaxCents}, 50)};
  });
}

std::vector<Query> ListQueries(size_t count, size_t rows) {
  std::vector<uint32_t> ids(rows);
  std::iota(ids.begin(), ids.end(), 0);
  const size_t length = std::min<size_t>(1000, rows / 2);
  return Generate(count, [&](QueryDice& dice, size_t /*number*/) {
    for (size_t i = 0; i < length; ++i) std::swap(ids[i], ids[i + dice.Below(rows - i)]);
    return Query{.ids = {ids.begin(), ids.begin() + static_cast<ptrdiff_t>(length)}};
  });
}

std::vector<Query> FanoutQueries(size_t count) {
  Query query{.symbols = std::vector<uint32_t>(100)};
  std::iota(query.symbols.begin(), query.symbols.end(), 0);
  return std::vector<Query>(count, query);
}

std::vector<Query> LeaderboardQueries(size_t windows) {
  return Generate(windows + (windows / 10), [windows](QueryDice& dice, size_t number) {
    return number < windows ? dice.Draw(Query::Shape::kTopByVolume, 4, /*with_owner=*/false)
                            : dice.Draw(Query::Shape::kVolumeBySymbol, 0, /*with_owner=*/true);
  });
}

}  // namespace livegrid::cli::bench
