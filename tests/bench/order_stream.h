#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cli/bench/order_table.h"

namespace livegrid::peers {

using cli::bench::OrderTable;

// A row as a change left it.
struct Order {
  uint32_t id = 0;
  OrderTable::Row row;
};

// The rows and changes of `livegrid bench orders`, read back from the batches that it sends.
class OrderStream {
 public:
  explicit OrderStream(size_t rows);

  const OrderTable& table() const { return table_; }
  // As they are after the changes so far. A row's place is its id.
  std::span<const OrderTable::Row> rows() const { return table_.rows(); }
  uint64_t changes() const { return changes_; }

  // The next `count` changes, valid until the next call. There must be at least one.
  std::span<const Order> Next(size_t count);

 private:
  OrderTable table_;
  std::vector<Order> batch_;
  uint64_t changes_ = 0;
};

// "12.05".
std::string PriceText(const OrderTable::Row& row);

}  // namespace livegrid::peers
