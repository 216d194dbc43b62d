#include "cli/demo/market.h"

#include <array>

namespace livegrid::cli {
namespace {

constexpr auto kSymbols = std::to_array<std::string_view>(
    {"ACME", "BOLT", "CRUX", "DUNE", "ECHO", "FERN", "GLOW", "HALO", "IBEX", "JADE",
     "KELP", "LYNX", "MOSS", "NOVA", "OPAL", "PINE", "QUAY", "REEF", "SAGE", "TIDE"});
constexpr auto kOwners = std::to_array<std::string_view>(
    {"Me",     "Alder", "Birch", "Cedar", "Elm",    "Fir",   "Hazel",  "Holly",  "Juniper", "Larch",
     "Linden", "Maple", "Oak",   "Olive", "Poplar", "Rowan", "Spruce", "Walnut", "Willow",  "Yew"});
constexpr size_t kOrders = 4000;
constexpr int64_t kLot = 50;

// Both tables have six columns.
constexpr std::array<ColumnIndex, 6> kAllColumns = {1, 2, 3, 4, 5, 6};

}  // namespace

Market::Market(const Schema& quotes, const Schema& orders, uint64_t seed)
    : random_(seed),
      quote_group_(batch_.Group(quotes, kAllColumns)),
      order_group_(batch_.Group(orders, kAllColumns)) {}

Buffer Market::Open() {
  for (const std::string_view symbol : kSymbols) {
    const int64_t open = Between(4'000, 40'000);
    Write(quotes_.emplace_back(Quote{.symbol = symbol,
                                     .open = open,
                                     .last = open + (open * Between(-140, 140) / 10'000),
                                     .volume = kLot * Between(200, 2'000)}));
  }
  while (orders_.size() < kOrders) Write(orders_.emplace_back(NewOrder()), OperationKind::kUpsert);
  return batch_.Finish();
}

Buffer Market::Move(size_t quotes, size_t orders) {
  for (size_t i = 0; i < quotes; ++i) MoveQuote(quotes_[Below(quotes_.size())]);
  for (size_t i = 0; i < orders; ++i) MoveOrder(orders_[Below(orders_.size())]);
  return batch_.Finish();
}

int64_t Market::Between(int64_t low, int64_t high) {
  return std::uniform_int_distribution(low, high)(random_);
}

size_t Market::Below(size_t count) { return random_() % count; }

Market::Order Market::NewOrder() {
  Order order{.id = ++last_id_,
              .quote = Below(quotes_.size()),
              .owner = kOwners[Below(kOwners.size())],
              .buys = Below(2) == 0,
              .volume = kLot * Between(1, 40)};
  order.price = PriceFor(order);
  return order;
}

int64_t Market::PriceFor(const Order& order) {
  return quotes_[order.quote].last + (Between(2, 60) * (order.buys ? -1 : 1));
}

void Market::MoveQuote(Quote& quote) {
  // A pull toward the opening price keeps the market lively however long it runs.
  quote.last += (quote.open * Between(-25, 25) / 10'000) + ((quote.open - quote.last) / 70);
  quote.volume += kLot * Between(1, 10);
  Write(quote);
}

void Market::MoveOrder(Order& order) {
  const int64_t chance = Between(1, 100);
  if (chance <= 60) {
    order.price = PriceFor(order);
  } else {
    order.volume -= chance <= 92 ? kLot * Between(1, 4) : order.volume;
  }
  if (order.volume <= 0) {
    Write(order, OperationKind::kRemove);
    order = NewOrder();
  }
  Write(order, OperationKind::kUpsert);
}

void Market::Write(const Quote& quote) {
  const std::span<Column> columns = batch_.columns(quote_group_);
  columns[0].AppendText(quote.symbol);
  columns[1].AppendUnscaled(quote.open);
  columns[2].AppendUnscaled(quote.last - Between(0, 4));
  columns[3].AppendUnscaled(quote.last + Between(1, 4));
  columns[4].AppendUnscaled(quote.last);
  columns[5].AppendInt(quote.volume);
  batch_.Add({.group = quote_group_});
}

void Market::Write(const Order& order, OperationKind kind) {
  const std::span<Column> columns = batch_.columns(order_group_);
  columns[0].AppendInt(order.id);
  columns[1].AppendText(quotes_[order.quote].symbol);
  columns[2].AppendText(order.owner);
  columns[3].AppendText(order.buys ? "buy" : "sell");
  columns[4].AppendUnscaled(order.price);
  columns[5].AppendInt(order.volume);
  batch_.Add({.kind = kind, .group = order_group_});
}

}  // namespace livegrid::cli
