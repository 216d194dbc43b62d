// The queries of the workloads, each as SQL and as a native predicate. Ranges narrow as `queries`
// grows, so that the events of a change stay the same.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/bench/micro/market.h"

namespace livegrid::micro {

using Order = Market::Order;

template <bool kIsSkewed>
struct SymbolsOfOwner {
  static constexpr bool kSkewed = kIsSkewed;

  SymbolsOfOwner(Market& market, int64_t /*queries*/)
      : one(market.DrawSymbol()),
        other(market.DrawSymbol()),
        owner(kSkewed ? 0 : market.Below(Market::kOwners)),
        volume(1 + market.Below(Market::kMaxVolume / 2)) {}

  std::string Sql() const {
    return fmt::format("symbol in ('S{}', 'S{}') and volume > {} and owner = 'O{}'", one, other,
                       volume, owner);
  }
  bool Holds(const Order& row) const {
    return (row.symbol == one || row.symbol == other) && row.volume > volume && row.owner == owner;
  }

  uint32_t one, other, owner, volume;
};
using Orders = SymbolsOfOwner<false>;
using Zipf = SymbolsOfOwner<true>;

// A price lies in about `kDepth` of the ranges.
template <int kDepth>
struct PriceRange {
  static constexpr bool kSkewed = false;

  PriceRange(Market& market, int64_t queries)
      : low(market.Below(Market::kMaxCents) / 100.0),
        high(low + (kDepth * (Market::kMaxCents / 100.0) / queries)),
        volume(1 + market.Below(Market::kMaxVolume)) {}

  std::string Sql() const {
    return fmt::format("price between {:.6f} and {:.6f} and volume > {}", low, high, volume);
  }
  bool Holds(const Order& row) const {
    return row.price >= low && row.price <= high && row.volume > volume;
  }

  double low, high;
  int64_t volume;
};
using Ranges = PriceRange<2>;
using WideRanges = PriceRange<200>;

struct Unanchored {
  static constexpr bool kSkewed = false;

  Unanchored(Market& market, int64_t queries)
      : a(1 + market.Below(10'000)),
        b(1 + market.Below(1000)),
        low((market.Below(1000) * a) + (market.Below(10'000) * b)),
        high(low + (std::max(1000 * a, 10'000 * b) / 2.0 / queries)) {}

  std::string Sql() const {
    return fmt::format("price * {} + volume * {} between {:.3f} and {:.3f}", a, b, low, high);
  }
  bool Holds(const Order& row) const {
    const double blend = (row.price * a) + (row.volume * b);
    return blend >= low && blend <= high;
  }

  int64_t a, b;
  double low, high;
};

// Every query matches every change to a hundredth of the rows.
struct Hot {
  static constexpr bool kSkewed = false;

  Hot(Market& market, int64_t /*queries*/) : volume(-int64_t{market.Below(1000)}) {}

  std::string Sql() const { return fmt::format("owner = 'O0' and volume > {}", volume); }
  bool Holds(const Order& row) const { return row.owner == 0 && row.volume > volume; }

  int64_t volume;
};

struct Lists {
  static constexpr bool kSkewed = false;

  Lists(Market& market, int64_t /*queries*/) : ids(100) {
    for (uint32_t& id : ids) id = market.Below(Market::kRows);
    std::ranges::sort(ids);
  }

  std::string Sql() const { return fmt::format("id in ({})", fmt::join(ids, ", ")); }
  bool Holds(const Order& row) const { return std::ranges::binary_search(ids, row.id); }

  std::vector<uint32_t> ids;
};

}  // namespace livegrid::micro
