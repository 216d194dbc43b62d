// The answer to a query worked out from scratch, on plain values. It shares only the evaluator of
// expressions with the code under test.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <vector>

#include "common/data/column_block.h"
#include "common/data/value_text.h"
#include "common/query/evaluator.h"
#include "common/query/plan.h"

namespace livegrid::test {

using Values = std::vector<Value>;
using Rows = std::vector<Values>;

struct ValuesLess {
  static bool Less(const Value& a, const Value& b) { return CompareValues(a, b) < 0; }
  bool operator()(const Values& a, const Values& b) const {
    return std::ranges::lexicographical_compare(a, b, Less);
  }
};

inline std::vector<Column> ColumnsOf(const Rows& rows, std::vector<Column> empty) {
  for (const Values& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) empty[i].AppendValue(row[i]);
  }
  return empty;
}

inline Values RowOf(std::span<const ColumnView> columns, size_t row) {
  Values values;
  for (const ColumnView& column : columns) values.push_back(column.Get(row));
  return values;
}

inline Column Evaluate(const Expression& expression, std::span<const Column> columns, size_t rows) {
  Column values(expression.type());
  Evaluator().Compute(Shape(expression), ViewsOf(columns), 0, static_cast<uint32_t>(rows), values);
  return values;
}

class Recomputation {
 public:
  // Doubles that are summed must be multiples of 1/4, and sums that are averaged below 2^53.
  Recomputation(const SelectPlan& plan, const Rows& table) : plan_(plan) {
    Load(table, plan.table->EmptyColumns());
    Filter(plan.condition);
    std::vector<size_t> key(plan.table->key.begin(), plan.table->key.end());
    for (const SelectPlan::Grouping& grouping : plan.groupings) {
      Group(grouping);
      Filter(grouping.having);
      key.clear();
      while (key.size() < grouping.keys.size()) key.push_back(key.size());
    }
    key_size_ = key.size();
    result_.resize(rows_.size());
    for (size_t row = 0; row < rows_.size(); ++row) {
      for (const size_t column : key) result_[row].push_back(rows_[row][column]);
    }
    for (const SelectPlan::Output& output : plan.outputs) AppendTo(result_, output.expression);
    std::ranges::sort(result_, [&](const Values& a, const Values& b) { return Precedes(a, b); });
  }

  size_t total() const { return result_.size(); }
  // In order, each row its key and then its columns.
  Rows In(Window window) const {
    const auto place = [&](uint64_t rank) {
      return result_.begin() + static_cast<ptrdiff_t>(std::min<uint64_t>(rank, total()));
    };
    return {place(window.offset), place(window.offset + window.limit)};
  }

 private:
  using Function = AggregateCall::Function;

  void Load(Rows rows, std::vector<Column> empty) {
    empty_ = std::move(empty);
    rows_ = std::move(rows);
    columns_ = ColumnsOf(rows_, empty_);
  }

  void AppendTo(Rows& rows, const Expression& expression) const {
    const Column values = Evaluate(expression, columns_, rows_.size());
    for (size_t row = 0; row < rows.size(); ++row) rows[row].push_back(values.view().Get(row));
  }

  void Filter(const Expression& condition) {
    const Column truth = Evaluate(condition, columns_, rows_.size());
    Rows kept;
    for (size_t row = 0; row < rows_.size(); ++row) {
      if (truth.view().Int(row) != 0) kept.push_back(rows_[row]);
    }
    Load(std::move(kept), empty_);
  }

  void Group(const SelectPlan::Grouping& grouping) {
    Rows keys(rows_.size());
    Rows arguments(rows_.size());
    std::vector<Column> empty;
    for (const SelectPlan::Output& key : grouping.keys) {
      AppendTo(keys, key.expression);
      empty.emplace_back(key.expression.type());
    }
    for (const AggregateCall& call : grouping.aggregates) {
      AppendTo(arguments, call.argument);
      empty.emplace_back(call.type);
    }
    std::map<Values, Rows, ValuesLess> groups;
    if (grouping.keys.empty()) groups[{}];
    for (size_t row = 0; row < rows_.size(); ++row) groups[keys[row]].push_back(arguments[row]);

    Rows grouped;
    for (const auto& [key, members] : groups) {
      Values& row = grouped.emplace_back(key);
      for (size_t i = 0; i < grouping.aggregates.size(); ++i) {
        Values values;
        for (const Values& member : members) {
          if (!IsNull(member[i])) values.push_back(member[i]);
        }
        row.push_back(Aggregate(grouping.aggregates[i], std::move(values)));
      }
    }
    Load(std::move(grouped), std::move(empty));
  }

  static Value Aggregate(const AggregateCall& call, Values values) {
    std::ranges::sort(values, ValuesLess::Less);
    if (call.distinct) values.erase(std::unique(values.begin(), values.end()), values.end());
    if (call.function == Function::kCount) return static_cast<int64_t>(values.size());
    if (values.empty()) return {};
    if (call.function == Function::kMin) return values.front();
    if (call.function == Function::kMax) return values.back();

    const DataType type = call.argument.type();
    const double unit = type.kind == TypeKind::kDouble ? 4 : std::pow(10, type.scale);
    Int128 sum = 0;
    for (const Value& value : values) {
      if (const auto* whole = std::get_if<int64_t>(&value)) sum += *whole;
      if (const auto* decimal = std::get_if<Decimal>(&value)) sum += decimal->unscaled;
      if (const auto* real = std::get_if<double>(&value)) sum += static_cast<Int128>(*real * unit);
    }
    if (call.type.is_decimal()) return Decimal{sum, type.scale};
    const size_t divisor = call.function == Function::kAvg ? values.size() : 1;
    return static_cast<double>(sum) / (unit * static_cast<double>(divisor));
  }

  bool Precedes(const Values& a, const Values& b) const {
    for (const SortKey& term : plan_.order) {
      const Value& x = a[key_size_ + term.column];
      const Value& y = b[key_size_ + term.column];
      if (x == y) continue;
      if (IsNull(x) || IsNull(y)) return IsNull(x) == term.nulls_first;
      return ValuesLess::Less(x, y) != term.descending;
    }
    return ValuesLess()(a, b);
  }

  const SelectPlan& plan_;
  std::vector<Column> empty_;
  Rows rows_;
  std::vector<Column> columns_;
  size_t key_size_ = 0;
  Rows result_;
};

}  // namespace livegrid::test
