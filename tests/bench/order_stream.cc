#include "tests/bench/order_stream.h"

#include <fmt/compile.h>

#include <cmath>

namespace livegrid::peers {
namespace {

// Only the types matter to a batch that is never sent.
Schema OrdersSchema() {
  Schema schema;
  for (const DataType type :
       {kInt64Type, kStringType, kStringType, kStringType, kDoubleType, kInt64Type}) {
    schema.columns.push_back({.type = type});
  }
  return schema;
}

}  // namespace

OrderStream::OrderStream(size_t rows) : table_(OrdersSchema()) {
  constexpr size_t kRowsInBatch = 4096;
  while (table_.rows().size() < rows) {
    table_.Add(std::min(kRowsInBatch, rows - table_.rows().size()));
  }
}

std::span<const Order> OrderStream::Next(size_t count) {
  const absl::StatusOr<WriteBatch> moves = WriteBatch::Decode(table_.Move(count, nullptr));
  Require(moves.ok(), "the generator made a bad batch");
  const ColumnBlock& cells = moves->groups()[moves->operations().front().group].rows;
  batch_.resize(count);
  for (size_t i = 0; i < count; ++i) {
    Order& order = batch_[i];
    order.id = static_cast<uint32_t>(cells[0].Int(i));
    order.row = rows()[order.id];
    order.row.cents = static_cast<uint32_t>(std::lround(cells[1].Double(i) * 100));
    order.row.volume = static_cast<uint16_t>(cells[2].Int(i));
  }
  changes_ += count;
  return batch_;
}

std::string PriceText(const OrderTable::Row& row) {
  return fmt::format(FMT_COMPILE("{}.{:02}"), row.cents / 100, row.cents % 100);
}

}  // namespace livegrid::peers
