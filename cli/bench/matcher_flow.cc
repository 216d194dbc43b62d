#include <algorithm>
#include <array>
#include <deque>
#include <limits>
#include <map>
#include <random>
#include <vector>

#include "cli/bench/flows.h"

namespace livegrid::cli::bench {
namespace {

constexpr uint32_t kSymbols = 100;
constexpr uint32_t kMaxVolume = 100;
// An order has one of ten prices, and a buyer's ten lie a level above a seller's.
constexpr uint32_t kPrices = 10;
constexpr std::array<ColumnIndex, 5> kAllColumns = {1, 2, 3, 4, 5};

double Price(uint32_t level) { return 100 + level / 4.0; }

// kDataLoss if a symbol's best bid reaches its best offer.
absl::Status CheckUncrossed(const client::LiveCopy& orders) {
  struct Best {
    double bid = 0;
    double offer = std::numeric_limits<double>::max();
  };
  std::map<std::string, Best> books;
  for (size_t row = 0; row < orders.size(); ++row) {
    const std::vector<Value> order = orders.Row(row);
    const auto& symbol = std::get<std::string>(order[0]);
    const double price = std::get<double>(order[3]);
    Best& best = books[symbol];
    if (std::get<std::string>(order[2]) == "buy") {
      best.bid = std::max(best.bid, price);
    } else {
      best.offer = std::min(best.offer, price);
    }
    if (best.bid < best.offer) continue;
    return DataLoss("the book of {} is crossed: a bid of {} and an offer of {}", symbol, best.bid,
                    best.offer);
  }
  return absl::OkStatus();
}

// It matches each order as it makes it, and so knows how many trades are to come.
class Orders final : public Flow {
 public:
  explicit Orders(const Schema& schema) : group_(batch_.Group(schema, kAllColumns)) {
    for (uint32_t i = 0; i < kSymbols; ++i) books_[i].symbol = OrderTable::SymbolName(i);
  }

  Shape shape() const override {
    return {"order", "select buy_id, sell_id, volume from trades", 16'000};
  }

  Buffer NextBatch(size_t count, Stopwatch* /*stopwatch*/) override {
    const std::span columns = batch_.columns(group_);
    for (size_t i = 0; i < count; ++i) {
      Book& book = books_[Draw(kSymbols)];
      const bool buys = Draw(2) == 0;
      const uint32_t level = Draw(kPrices) + (buys ? 1 : 0);
      const auto volume = static_cast<uint8_t>(1 + Draw(kMaxVolume));
      columns[0].AppendText(book.symbol);
      columns[1].AppendInt(std::ssize(orders_));
      columns[2].AppendText(buys ? "buy" : "sell");
      columns[3].AppendDouble(Price(level));
      columns[4].AppendInt(volume);
      batch_.Add({.kind = OperationKind::kAdd, .group = group_});
      orders_.push_back({volume, volume});
      MatchLatest(book, buys, level);
    }
    return batch_.Finish();
  }

  // The later of its two orders caused a trade, and an order's id is its place in the load.
  void OnEvent(const RowEvent& event, Stopwatch* stopwatch, Time now) override {
    if (event.kind() != EventKind::kAdd) return;
    ++trades_seen_;
    if (stopwatch == nullptr) return;
    const auto id = [&](size_t column) {
      const RowEvent::Cell cell = event.added(column);
      return static_cast<uint64_t>(cell.column->Int(cell.index));
    };
    stopwatch->Applied(std::max(id(0), id(1)), now);
  }

  int64_t Behind() const override { return trades_due_ - trades_seen_; }

  absl::Status Check(const client::LiveCopy& derived,
                     const client::LiveCopy& orders) const override {
    LG_RETURN_IF_ERROR(CheckUncrossed(orders));
    LG_ASSIGN_OR_RETURN(const auto resting, SumById(orders, {1}, 4));
    LG_ASSIGN_OR_RETURN(const auto traded, SumById(derived, {0, 1}, 2));
    for (size_t id = 0; id < orders_.size(); ++id) {
      const Order& order = orders_[id];
      if (resting[id] == order.left && resting[id] + traded[id] == order.volume) continue;
      return DataLoss("order {} for {} has traded {} and has {} left, but should have {} left", id,
                      order.volume, traded[id], resting[id], order.left);
    }
    if (std::cmp_equal(derived.size(), trades_due_)) return absl::OkStatus();
    return DataLoss("there are {} trades, not {}", derived.size(), trades_due_);
  }

  void AddTo(Report& report) const override {
    const auto has_traded = [](const Order& order) { return order.left < order.volume; };
    const auto trading = static_cast<double>(std::ranges::count_if(orders_, has_traded));
    report.Add("share_trading", trading / static_cast<double>(orders_.size()), 3);
  }

 private:
  struct Order {
    uint8_t volume = 0;
    uint8_t left = 0;
  };
  struct Book {
    using Side = std::array<std::deque<size_t>, kPrices + 1>;  // Ids, by level.

    std::string symbol;
    Side bids;
    Side offers;
  };

  uint32_t Draw(uint32_t bound) { return static_cast<uint32_t>(random_() % bound); }

  void MatchLatest(Book& book, bool buys, uint32_t level) {
    uint8_t& left = orders_.back().left;
    for (uint32_t depth = 0; depth <= (buys ? level : kPrices - level); ++depth) {
      std::deque<size_t>& queue = buys ? book.offers[depth] : book.bids[kPrices - depth];
      while (left > 0 && !queue.empty()) {
        uint8_t& other = orders_[queue.front()].left;
        const uint8_t volume = std::min(left, other);
        left -= volume;
        other -= volume;
        ++trades_due_;
        if (other == 0) queue.pop_front();
      }
    }
    if (left > 0) (buys ? book.bids : book.offers)[level].push_back(orders_.size() - 1);
  }

  // For each order, the sum of the `volume` column over the rows that name it in one of `ids`.
  absl::StatusOr<std::vector<int64_t>> SumById(const client::LiveCopy& copy,
                                               std::initializer_list<size_t> ids,
                                               size_t volume) const {
    std::vector<int64_t> sums(orders_.size());
    for (const size_t column : ids) {
      for (size_t row = 0; row < copy.size(); ++row) {
        const auto id = static_cast<size_t>(copy.column(column).Int(row));
        if (id >= sums.size()) return DataLoss("order {} was never sent", id);
        sums[id] += copy.column(volume).Int(row);
      }
    }
    return sums;
  }

  std::mt19937_64 random_{1};
  WriteBatchBuilder batch_;
  uint16_t group_;
  std::vector<Book> books_{kSymbols};
  std::vector<Order> orders_;  // By id.
  int64_t trades_due_ = 0;
  int64_t trades_seen_ = 0;
};

}  // namespace

std::unique_ptr<Flow> MatcherFlow(const Schema& schema) { return std::make_unique<Orders>(schema); }

}  // namespace livegrid::cli::bench
