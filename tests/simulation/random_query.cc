#include "tests/simulation/random_query.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "tests/simulation/random_expressions.h"

namespace livegrid::test {
namespace {

std::string Comparable(const Twin& value) {
  return fmt::format("({}){}", value.reference, value.type.is_decimal() ? " collate number" : "");
}

Twin Aggregate(const Twin& value, Dice& form) {
  const auto call = [&](DataType type, const std::string& function, const std::string& reference) {
    return Twin{type, fmt::format("{} {})", function, value.sql),
                fmt::format("{} {})", reference, Comparable(value))};
  };
  const int choice = form.Below(8);
  if (choice < 4 && (value.type == kInt64Type || value.type.is_decimal())) {
    const std::string distinct = choice == 0 ? "distinct" : "";
    return call(DecimalType(kMaxPrecision, value.type.scale), "sum(" + distinct,
                "exact_sum(" + distinct);
  }
  if (choice % 4 == 0) return call(kInt64Type, "count(", "count(");
  if (choice % 4 == 1) return call(kInt64Type, "count(distinct", "count(distinct");
  return choice % 4 == 2 ? call(value.type, "min(", "min(") : call(value.type, "max(", "max(");
}

class QueryAuthor {
 public:
  QueryAuthor(const Schema& table, int spread, const QueryForm& form, Dice& dice)
      : table_(table),
        dice_(dice),
        form_(form.select),
        constants_(form.select_constants),
        values_(table, {spread}, form_.Bits(), constants_) {
    Dice choices(form.condition);
    RandomExpressions tests(table, {spread}, choices.Bits(), dice);
    Twin condition = choices.OneIn(10) ? tests.KeyLookup() : tests.Condition(choices.Below(4));
    if (choices.OneIn(8)) condition = {.sql = "true", .reference = "1"};
    rest_ = {.sql = fmt::format("from {} where {}", table.name, condition.sql),
             .reference = fmt::format("from {} where {}", table.name, condition.reference)};
  }

  TwinQuery Compose() && {
    if (form_.OneIn(3)) {
      ChooseGroups();
    } else {
      ChooseRows();
    }
    TwinQuery query{.is_ordered = form_.OneIn(2)};
    const std::string everything =
        fmt::format("select {} {}", List(outputs_, &Twin::reference), rest_.reference);
    if (query.is_ordered) ChooseOrder();
    if (query.is_ordered && !form_.OneIn(5)) {
      Append(fmt::format(" limit {} offset {}", dice_.Pick({0, 1, 2, 3, 5, 20}),
                         dice_.Pick({0, 0, 0, 1, 2, 7})));
      query.reference_total = fmt::format("select count(*) from ({})", everything);
    }
    const std::string selected = List(outputs_, &Twin::reference);
    query.sql = fmt::format("select {} {}", List(outputs_, &Twin::sql), rest_.sql);
    query.reference = fmt::format("select {} {}", selected, rest_.reference);
    query.reference_with_key = fmt::format("select {}{}{} {}", List(key_, &Twin::reference),
                                           key_.empty() ? "" : ", ", selected, rest_.reference);
    return query;
  }

 private:
  // Never a constant, which ORDER BY and GROUP BY would take for a position.
  Twin AnyValue() {
    const Twin value = values_.Any(form_.Below(3));
    const auto column =
        form_.Between(kFirstUserColumn, static_cast<int>(table_.columns.size()) - 1);
    return value.is_constant ? ColumnTwin(table_.columns[column]) : value;
  }

  void Append(const std::string& text) {
    rest_.sql += text;
    rest_.reference += text;
  }

  void ChooseRows() {
    for (const ColumnIndex column : table_.key) key_.push_back(ColumnTwin(table_.columns[column]));
    outputs_.resize(form_.Between(1, 3));
    for (Twin& output : outputs_) output = values_.Any(form_.Below(3));
    if (form_.OneIn(4)) outputs_ = {{.sql = "*", .reference = "*"}};
    sortable_ = {AnyValue(), AnyValue()};
  }

  void ChooseGroups() {
    for (size_t i = kFirstUserColumn; i < table_.columns.size() && key_.size() < 2; ++i) {
      if (form_.OneIn(4)) key_.push_back(ColumnTwin(table_.columns[i]));
    }
    sortable_ = key_;
    sortable_.push_back({kInt64Type, "count(*)", "count(*)"});
    for (int left = form_.Between(1, 3); left > 0; --left) {
      outputs_.push_back(sortable_.emplace_back(Aggregate(AnyValue(), form_)));
    }
    if (!key_.empty() && form_.OneIn(2)) outputs_.push_back(key_.front());
    if (key_.empty()) return;
    Append(" group by " + List(key_, &Twin::sql));
    if (form_.OneIn(3)) Append(fmt::format(" having count(*) > {}", dice_.Below(3)));
  }

  void ChooseOrder() {
    std::vector<Twin> terms;
    for (int left = form_.Between(1, 2); left > 0; --left) {
      const Twin& value = form_.Pick(sortable_);
      const char* direction = form_.Pick({"", " desc"});
      terms.push_back({.sql = value.sql + direction,
                       .reference = Comparable(value) + direction + " nulls last"});
    }
    rest_.sql += " order by " + List(terms, &Twin::sql);
    for (const Twin& column : key_) {
      terms.push_back({.reference = Comparable(column) + " nulls last"});
    }
    rest_.reference += " order by " + List(terms, &Twin::reference);
  }

  const Schema& table_;
  Dice& dice_;
  Dice form_;
  Dice constants_;
  RandomExpressions values_;
  std::vector<Twin> key_;
  std::vector<Twin> outputs_;
  std::vector<Twin> sortable_;
  Twin rest_;  // From FROM on.
};

}  // namespace

TwinQuery RandomQuery(const Schema& table, int spread, const QueryForm& form, Dice& dice) {
  return QueryAuthor(table, spread, form, dice).Compose();
}

}  // namespace livegrid::test
