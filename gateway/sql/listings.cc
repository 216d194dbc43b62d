#include "gateway/sql/listings.h"

#include <algorithm>

#include "common/query/sql/interval_text.h"

namespace livegrid::gateway {

StatementResult ShowTables(const Catalogue& catalogue, const Rights& rights) {
  std::vector<SchemaPtr> tables = catalogue.tables;
  std::erase_if(tables,
                [&](const SchemaPtr& table) { return !rights.CheckName(table->name).ok(); });
  std::ranges::sort(tables, {}, &Schema::name);
  StatementResult result{
      .columns = {{"name", kStringType}, {"kind", kStringType}, {"ttl", kStringType}}};
  for (const SchemaPtr& table : tables) {
    const bool expires = table->ttl != Duration::zero();
    result.rows.push_back({table->name, std::string(table->is_view() ? "view" : "table"),
                           expires ? Value(sql::IntervalText(table->ttl)) : Value()});
  }
  return result;
}

StatementResult DescribeTable(const Schema& table) {
  StatementResult result{.columns = {{"name", kStringType},
                                     {"type", kStringType},
                                     {"nullable", kBoolType},
                                     {"primary_key", kBoolType},
                                     {"partition_by", kBoolType},
                                     {"version_by", kBoolType},
                                     {"hidden", kBoolType}}};
  for (ColumnIndex i = kFirstUserColumn; size_t{i} < table.columns.size(); ++i) {
    const ColumnSpec& column = table.columns[i];
    result.rows.push_back({column.name, TypeName(column.type), !column.not_null, table.IsKey(i),
                           std::ranges::count(table.partition_by, i) > 0, table.version_by == i,
                           column.hidden});
  }
  return result;
}

}  // namespace livegrid::gateway
