#include "tests/simulation/random_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

namespace livegrid::test {
namespace {

size_t PlaceIn(const std::vector<ColumnIndex>& columns, ColumnIndex column) {
  return std::ranges::find(columns, column) - columns.begin();
}

void Shuffle(std::vector<ColumnIndex>& columns, Dice& dice) {
  for (size_t i = 1; i < columns.size(); ++i) std::swap(columns[i], columns[dice.Below(i + 1)]);
}

}  // namespace

RandomTable::RandomTable(std::string name, int spread, Dice& dice)
    : schema_{.name = std::move(name)}, spread_(spread), dice_(dice) {
  for (int i = 1, count = dice_.Between(2, 9); i <= count; ++i) {
    schema_.columns.push_back({fmt::format("c{}", i), RandomType(dice_), dice_.OneIn(5)});
    others_.push_back(static_cast<ColumnIndex>(i));
  }
  ChooseKey();
}

void RandomTable::ChooseKey() {
  Shuffle(others_, dice_);
  const size_t size = std::min<size_t>(dice_.Pick({1, 2, 2, 3}), others_.size() - 1);
  for (; schema_.key.size() < size; others_.pop_back()) {
    schema_.key.push_back(others_.back());
    schema_.columns[others_.back()].not_null = true;
  }
  schema_.partition_by = schema_.key;
  Shuffle(schema_.partition_by, dice_);
  schema_.partition_by.resize(1 + dice_.Below(size));
}

std::string RandomTable::Names(const std::vector<ColumnIndex>& columns) const {
  std::string names;
  for (const ColumnIndex i : columns) {
    names += (names.empty() ? "" : ", ") + schema_.columns[i].name;
  }
  return names;
}

RandomExpressions RandomTable::Expressions(bool arithmetic) {
  return {schema_, {spread_, arithmetic}, dice_.Bits(), dice_};
}

TwinWrite RandomTable::Create() const {
  std::string typed;
  std::string untyped;  // So that SQLite converts nothing.
  for (const ColumnSpec& column : std::span(schema_.columns).subspan(kFirstUserColumn)) {
    const char* constraint = column.not_null ? " not null" : "";
    typed += fmt::format("{} {}{}, ", column.name, TypeName(column.type), constraint);
    untyped += fmt::format("{}{}, ", column.name, constraint);
  }
  const auto create = [&](const std::string& columns) {
    return fmt::format("create table {} ({}primary key ({}))", schema_.name, columns,
                       Names(schema_.key));
  };
  return {fmt::format("{} partition by ({})", create(typed), Names(schema_.partition_by)),
          {create(untyped)}};
}

Twin RandomTable::ValueFor(ColumnIndex column) {
  const ColumnSpec& spec = schema_.columns[column];
  if (!spec.not_null && dice_.OneIn(5)) return NullTwin(spec.type);
  return RandomLiteral(spec.type, spread_, dice_);
}

RandomTable::PartitionValue RandomTable::AnyPartitionValue() {
  PartitionValue value;
  for (const ColumnIndex column : schema_.partition_by) value.push_back(ValueFor(column));
  return value;
}

// It has no arithmetic: whether a fault counts on a row that could never match is left open.
Twin RandomTable::WriteCondition(const PartitionValue& within) {
  RandomExpressions expressions = Expressions(false);
  Twin condition = dice_.OneIn(4) ? expressions.KeyLookup() : expressions.Condition(dice_.Below(3));
  for (size_t i = 0; i < within.size(); ++i) {
    const Twin column = ColumnTwin(schema_.columns[schema_.partition_by[i]]);
    condition = Logic(Comparison(column, "=", within[i]), "and", condition);
  }
  return condition;
}

std::string RandomTable::ReferenceInsert(bool upsert, const std::vector<ColumnIndex>& columns,
                                         const std::vector<Twin>& row) const {
  const std::string values = List(row, &Twin::reference);
  const std::string insert =
      fmt::format("insert into {} ({}) select {}", schema_.name, Names(columns), values);
  if (!upsert) return insert + ";";
  std::vector<Twin> key;
  key.reserve(schema_.key.size());
  for (const ColumnIndex column : schema_.key) key.push_back(row[PlaceIn(columns, column)]);
  // SQLite's own upsert would refuse to leave out a NOT NULL column of a row that exists.
  return fmt::format("update {} set ({}) = ({}) where ({}) = ({}); {} where changes() = 0;",
                     schema_.name, Names(columns), values, Names(schema_.key),
                     List(key, &Twin::reference), insert);
}

TwinWrite RandomTable::Insert(bool upsert, int rows, const PartitionValue& within) {
  std::vector<ColumnIndex> columns = schema_.key;
  const bool partial = rows < 10 && dice_.OneIn(2);
  for (const ColumnIndex column : others_) {
    const bool needed = !partial || (!upsert && schema_.columns[column].not_null);
    if (needed || dice_.OneIn(2)) columns.push_back(column);
  }
  Shuffle(columns, dice_);

  TwinWrite write{fmt::format("{} into {} ({}) values", upsert ? "upsert" : "insert", schema_.name,
                              Names(columns))};
  std::map<std::string, std::string> atoms;  // By partition value.
  for (int i = 0; i < rows; ++i) {
    const PartitionValue partition = within.empty() ? AnyPartitionValue() : within;
    std::vector<Twin> row;
    for (const ColumnIndex column : columns) {
      const size_t place = PlaceIn(schema_.partition_by, column);
      row.push_back(place < partition.size() ? partition[place] : ValueFor(column));
    }
    write.sql += fmt::format("{} ({})", i == 0 ? "" : ",", List(row, &Twin::sql));
    atoms[List(partition, &Twin::reference)] += ReferenceInsert(upsert, columns, row);
  }
  for (auto& [partition, script] : atoms) write.atoms.push_back(std::move(script));
  return write;
}

TwinWrite RandomTable::Update(const PartitionValue& within) {
  Shuffle(others_, dice_);
  std::vector<Twin> assignments;
  std::string refused = "0";
  for (const ColumnIndex index :
       std::span(others_).first(1 + dice_.Below((others_.size() + 1) / 2))) {
    const ColumnSpec& column = schema_.columns[index];
    Twin value = Expressions(true).Like(column.type, 2);
    value = value.is_constant || dice_.OneIn(3) ? ValueFor(index) : Stored(value, column.type);
    refused += " or " + (column.not_null ? value.reference + " is null" : value.faults);
    assignments.push_back({.sql = column.name + " = " + value.sql,
                           .reference = column.name + " = " + value.reference});
  }
  const Twin condition = WriteCondition(within);
  const std::string at_fault =
      fmt::format("from {} where {} and ({})", schema_.name, condition.reference, refused);
  return {fmt::format("update {} set {} where {}", schema_.name, List(assignments, &Twin::sql),
                      condition.sql),
          {fmt::format("select refuse() {};", at_fault),
           fmt::format("update {0} set {1} where {2} and ({3}) not in (select {3} {4});",
                       schema_.name, List(assignments, &Twin::reference), condition.reference,
                       Names(schema_.partition_by), at_fault)}};
}

TwinWrite RandomTable::Delete(const PartitionValue& within) {
  Twin condition = WriteCondition(within);
  if (within.empty()) condition = Logic(condition, "and", WriteCondition(within));
  const std::string start = fmt::format("delete from {} where ", schema_.name);
  return {start + condition.sql, {start + condition.reference + ";"}};
}

TwinWrite RandomTable::Statement(const PartitionValue& within) {
  const int kind = dice_.Below(10);
  if (kind == 0) return Insert(false, dice_.Between(1, 4), within);
  if (kind <= 4) return Insert(true, dice_.Between(1, within.empty() ? 15 : 3), within);
  return kind <= 8 ? Update(within) : Delete(within);
}

TwinWrite RandomTable::Transaction() {
  const PartitionValue partition = AnyPartitionValue();
  TwinWrite transaction{"begin; ", {""}};
  for (int left = dice_.Between(1, 5); left > 0; --left) {
    const TwinWrite write = dice_.OneIn(6) ? Delete(partition) : Statement(partition);
    transaction.sql += write.sql + "; ";
    for (const std::string& atom : write.atoms) transaction.atoms.front() += atom;
  }
  transaction.sql += "commit";
  return transaction;
}

TwinWrite RandomTable::Fill(int rows) { return Insert(true, rows, {}); }

TwinWrite RandomTable::AnyWrite() { return dice_.OneIn(4) ? Transaction() : Statement({}); }

}  // namespace livegrid::test
