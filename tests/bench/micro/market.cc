#include "tests/bench/micro/market.h"

#include "common/query/sql.h"

namespace livegrid::micro {

Market::Market(bool skewed)
    : symbols_(kSymbols, 0.5, kSymbols + 0.5, [&](double rank) { return skewed ? 1 / rank : 1; }),
      kinds_(kBatch, ChangeKind::kUpdate) {
  Schema schema = std::get<CreateTablePlan>(
                      Must(Compile("create table orders (id int64 primary key, symbol string, "
                                   "owner string, side string, price double, volume int64)",
                                   catalogue_)))
                      .schema;
  schema.id = catalogue_.next_id;
  before_ = after_ = schema.EmptyColumns();
  catalogue_.tables.push_back(std::make_shared<Schema>(std::move(schema)));
  for (uint32_t id = 0; id < kRows; ++id) {
    Reprice(orders_.emplace_back(Order{id, DrawSymbol(), Below(kOwners)}));
  }
}

void Market::Append(const Order& order, std::span<Column> columns) {
  columns[0].AppendInt(order.id);
  columns[1].AppendText("S" + std::to_string(order.symbol));
  columns[2].AppendText("O" + std::to_string(order.owner));
  columns[3].AppendText(order.id % 2 == 0 ? "buy" : "sell");
  columns[4].AppendDouble(order.price);
  columns[5].AppendInt(order.volume);
}

void Market::Reprice(Order& order) {
  order.price = (1 + Below(kMaxCents)) / 100.0;
  order.volume = 1 + Below(kMaxVolume);
}

const Changes& Market::Draw() {
  moves_.clear();
  for (Column& column : before_) column.Clear();
  for (Column& column : after_) column.Clear();
  for (uint32_t i = 0; i < kBatch; ++i) {
    Order& order = orders_[Below(kRows)];
    const Order old = order;
    Reprice(order);
    moves_.push_back({old, order});
    before_[kPrice].AppendDouble(old.price);
    before_[kVolume].AppendInt(old.volume);
    Append(order, std::span(after_).subspan(kId));
    after_.front().AppendInt(1);  // _version
  }
  changes_ = Changes::Of(schema().id, kinds_, ViewsOf(after_));
  for (const ColumnIndex column : {kPrice, kVolume}) {
    changes_.before[column] = before_[column].view();
  }
  return changes_;
}

void ReportChanges(benchmark::State& state) {
  using benchmark::Counter;
  state.counters["per_change"] =
      Counter(Market::kBatch, Counter::kIsIterationInvariantRate | Counter::kInvert);
}

}  // namespace livegrid::micro
