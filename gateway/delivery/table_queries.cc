#include "gateway/delivery/table_queries.h"

#include <algorithm>

namespace livegrid::gateway {

std::shared_ptr<TableQueries> QueriedTables::Of(const SchemaPtr& schema) {
  if (TableQueries* held = Find(schema->id)) {
    if (schema->columns.size() > held->schema->columns.size()) held->schema = schema;
    return held->shared_from_this();
  }
  std::shared_ptr<TableQueries> made(new TableQueries(schema, use_anchors_, clock_),
                                     [this](TableQueries* table) {
                                       tables_.erase(table->schema->id);
                                       delete table;
                                     });
  tables_[schema->id] = made.get();
  return made;
}

TableQueries* QueriedTables::Find(TableId table) const {
  const auto found = tables_.find(table);
  return found == tables_.end() ? nullptr : found->second;
}

TableQueries* QueriedTables::FindFollowed(TableId table) const {
  TableQueries* queries = Find(table);
  return queries != nullptr && queries->index.size() > 0 ? queries : nullptr;
}

bool QueriedTables::AreAllIn(const Catalogue& catalogue) const {
  return std::ranges::all_of(
      tables_, [&](const auto& entry) { return catalogue.Find(entry.first) != nullptr; });
}

}  // namespace livegrid::gateway
