#include "cli/bench/order_copy.h"

#include <utility>

namespace livegrid::cli::bench {
namespace {

uint32_t Digest(uint64_t word) {
  return static_cast<uint32_t>(((word ^ (word >> 29)) * 0x9e37'79b9'7f4a'7c15) >> 32);
}

int64_t IdOf(const RowEvent& event) {
  const RowEvent::Cell key = event.key(0);
  return key.column->Int(key.index);
}

}  // namespace

// An update of any other cell spoils `rest`, as it should.
void OrderCopy::Digests::Take(size_t column, uint64_t word) {
  if (column == OrderTable::kPriceColumn) {
    price = Digest(word);
  } else if (column == OrderTable::kVolumeColumn) {
    volume = Digest(word);
  } else {
    rest = Digest(word + Digest(rest + 1));
  }
}

bool OrderCopy::Holds(const OrderTable& table, uint32_t id) const {
  Digests right;
  for (size_t column = 0; column < table.columns(); ++column) {
    right.Take(column, table.Word(id, column));
  }
  const auto found = rows_.find(id);
  return found != rows_.end() && found->second == right;
}

// Unless it is inlined, GCC drops a call that only prefetches.
[[gnu::flatten]] void OrderCopy::Prefetch(const RowEvent& event, int step) const {
  if (step == 0) rows_.prefetch(static_cast<uint32_t>(IdOf(event)));
}

void OrderCopy::OnRow(const RowEvent& event) {
  const int64_t id = IdOf(event);
  if (!std::in_range<uint32_t>(id)) return Refuse(event, id);
  if (event.is_remove()) {
    if (rows_.erase(static_cast<uint32_t>(id)) == 0) Refuse(event, id);
    return;
  }
  const auto [row, is_new] = rows_.try_emplace(static_cast<uint32_t>(id));
  if (is_new != (event.kind() == EventKind::kAdd)) return Refuse(event, id);
  const size_t columns = event.layout().columns.size();
  for (size_t column = 0; column < columns; ++column) {
    const RowEvent::Cell cell = event.column(column);
    if (cell.column != nullptr) row->second.Take(column, cell.column->words[cell.index]);
  }
}

void OrderCopy::Refuse(const RowEvent& event, int64_t id) {
  status_.Update(DataLoss("a copy cannot take the {} of row {}", event.operation(), id));
}

}  // namespace livegrid::cli::bench
