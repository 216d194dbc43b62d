#pragma once

#include <cstdint>
#include <random>
#include <string_view>
#include <vector>

#include "common/data/schema.h"
#include "common/data/write_batch.h"

namespace livegrid::cli {

// A made-up exchange: quotes that wander, and a steady number of orders that are placed, partly
// filled and removed. It does no I/O; each call returns a WriteBatch.
class Market {
 public:
  static constexpr std::string_view kTables =
      "create table quotes (symbol string primary key, open decimal(9,2), bid decimal(9,2),"
      " ask decimal(9,2), last decimal(9,2), volume int64);"
      "create table orders (id int64 primary key, symbol string, owner string, side string,"
      " price decimal(9,2), volume int64)";

  // The schemas are those that kTables makes.
  Market(const Schema& quotes, const Schema& orders, uint64_t seed);

  // Every row. Comes first.
  Buffer Open();
  // Moves some quotes and some orders.
  Buffer Move(size_t quotes, size_t orders);

 private:
  // Prices are in cents.
  struct Quote {
    std::string_view symbol;
    int64_t open = 0;
    int64_t last = 0;
    int64_t volume = 0;
  };
  struct Order {
    int64_t id = 0;
    size_t quote = 0;
    std::string_view owner;
    bool buys = false;
    int64_t price = 0;
    int64_t volume = 0;
  };

  int64_t Between(int64_t low, int64_t high);
  size_t Below(size_t count);
  Order NewOrder();
  int64_t PriceFor(const Order& order);
  void MoveQuote(Quote& quote);
  void MoveOrder(Order& order);
  void Write(const Quote& quote);
  void Write(const Order& order, OperationKind kind);

  std::mt19937_64 random_;
  std::vector<Quote> quotes_;
  std::vector<Order> orders_;
  int64_t last_id_ = 100'000;

  WriteBatchBuilder batch_;
  uint16_t quote_group_;
  uint16_t order_group_;
};

}  // namespace livegrid::cli
