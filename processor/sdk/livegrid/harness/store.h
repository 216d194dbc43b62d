#pragma once

#include <livegrid/abi.h>
#include <livegrid/harness/stored_table.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace livegrid::sdk::detail {

// An operation on its way to a table.
struct Pending {
  Write shown;
  StoredTable* table = nullptr;
  Record row;  // Whole; it has the key and the `written` columns.
  std::vector<uint32_t> written;
  std::vector<uint32_t> guarded;  // These columns must be as in `expected`.
  Record expected;
};
using PendingTransaction = std::vector<Pending>;

// All that outlives a processor's objects.
struct Store {
  struct Answer {
    StoredTable table;
    std::function<Records()> rows;
  };

  StoredTable& Find(std::string_view name) {
    const auto found = tables.find(Lower(name));
    if (found == tables.end()) Throw("table ", Quote(name), " does not exist");
    return found->second;
  }

  // The table of an input, or its query's answer as of now.
  StoredTable& SourceOf(const LgInput& input) {
    if (input.table != nullptr) return Find(input.table);
    const auto found = answers.find(input.query);
    if (found == answers.end()) {
      Throw("the harness runs no SQL: call DefineQuery for ", Quote(input.query));
    }
    StoredTable& table = found->second.table;
    table.rows.clear();
    ++table.version;
    for (const Record& row : found->second.rows()) table.Put(table.Spread(table.AllPlaces(), row));
    return table;
  }

  int PartitionOf(uint64_t hash) const { return static_cast<int>(hash % partitions); }

  // Creates the table if it is missing, and returns the places of the output's columns in it.
  std::vector<uint32_t> Open(const LgOutput& output, const LgInput* inputs) {
    const std::span columns(output.columns, output.column_count);
    if (!tables.contains(Lower(output.table))) Create(output, inputs);
    const StoredTable& table = Find(output.table);
    std::vector<uint32_t> places;
    std::vector<uint32_t> key;
    for (const LgOutputColumn& column : columns) {
      places.push_back(table.PlaceOf(column.name));
      if (column.role != kLgValueColumn) key.push_back(places.back());
    }
    if (!std::ranges::is_permutation(key, table.key)) {
      Throw("table ", Quote(table.name), " has another key than the plugin declares");
    }
    return places;
  }

  // False if it is refused, and then nothing has changed.
  static bool Apply(const PendingTransaction& transaction) {
    std::vector<std::optional<Record>> replaced;
    for (const Pending& operation : transaction) {
      const Record* stored = operation.table->Find(operation.row);
      if (!Allows(operation, stored)) break;
      replaced.push_back(stored == nullptr ? std::nullopt : std::optional(*stored));
      if (operation.shown.operation == Write::kRemove) {
        operation.table->Erase(operation.row);
      } else if (operation.shown.operation != Write::kCheck) {
        Record row = replaced.back().value_or(operation.row);
        for (const uint32_t column : operation.written) row[column] = operation.row[column];
        operation.table->Put(row);
      }
    }
    if (replaced.size() == transaction.size()) return true;
    for (; !replaced.empty(); replaced.pop_back()) {
      const Pending& operation = transaction[replaced.size() - 1];
      operation.table->Erase(operation.row);
      if (replaced.back()) operation.table->Put(*replaced.back());
    }
    return false;
  }

  int partitions = 16;
  std::map<std::string, StoredTable> tables;  // By name in lower case.
  std::map<std::string, Answer> answers;
  std::map<std::string, std::function<bool(const Record&)>> conditions;
  std::map<std::string, std::string> settings;
  std::vector<std::string> logs;
  std::vector<std::pair<std::string, uint64_t>> counters;

 private:
  static bool Allows(const Pending& operation, const Record* stored) {
    const Write::Operation kind = operation.shown.operation;
    if (stored == nullptr) {
      return operation.guarded.empty() && kind != Write::kUpdate && kind != Write::kCheck;
    }
    return kind != Write::kAdd && Pick(*stored, operation.guarded) == operation.expected;
  }

  void Create(const LgOutput& output, const LgInput* inputs) {
    StoredTable table;
    table.name = output.table;
    for (uint32_t i = 0; i < output.column_count; ++i) {
      const LgOutputColumn& column = output.columns[i];
      LgType type = column.type;
      if (type.kind == kLgNull) {
        const LgInput& input = inputs[column.like_input];
        if (input.table == nullptr) Throw("column ", Quote(column.name), " is Like a query's");
        const StoredTable& like = Find(input.table);
        type = like.columns[like.PlaceOf(input.columns[column.like_column])].type;
      }
      table.columns.push_back({column.name, type, column.role != kLgValueColumn});
      if (table.PlaceOf(column.name) != i) {
        Throw("column ", Quote(column.name), " is declared twice");
      }
      if (column.role != kLgValueColumn) table.key.push_back(i);
      if (column.role == kLgPartitionColumn) table.partition_by.push_back(i);
    }
    if (table.partition_by.empty()) table.partition_by = table.key;
    tables.emplace(Lower(output.table), std::move(table));
  }
};

}  // namespace livegrid::sdk::detail
