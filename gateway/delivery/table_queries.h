#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <utility>

#include "common/data/catalogue.h"
#include "common/query/index/query_index.h"
#include "gateway/delivery/audiences.h"
#include "gateway/delivery/projection.h"

namespace livegrid::gateway {

// What the subscriptions to one table share.
struct TableQueries : std::enable_shared_from_this<TableQueries> {
  TableQueries(SchemaPtr table, bool use_anchors, const Executor& clock)
      : schema(std::move(table)), index(use_anchors, &clock) {}

  SchemaPtr schema;  // The widest that any of them was compiled against.
  Projections projections;
  // Every lasting subscription is here from its start, though it takes the matches only while it
  // has no convoy. So joining the live feed costs nothing, however many do it at once.
  QueryIndex index;
  Audiences audiences{index};
  size_t results = 0;  // How many of them feed a top-N or an aggregate.
};

// The tables that one loop's subscriptions read. Each is owned by its subscriptions, which must not
// outlive this.
class QueriedTables {
 public:
  QueriedTables(const Executor& clock, bool use_anchors)
      : clock_(clock), use_anchors_(use_anchors) {}

  // Widens the table's schema to this one, if it has gained columns.
  std::shared_ptr<TableQueries> Of(const SchemaPtr& schema);

  TableQueries* Find(TableId table) const;
  // Null unless some subscription follows the table's changes.
  TableQueries* FindFollowed(TableId table) const;
  bool AreAllIn(const Catalogue& catalogue) const;

 private:
  const Executor& clock_;
  bool use_anchors_;
  absl::flat_hash_map<TableId, TableQueries*> tables_;
};

}  // namespace livegrid::gateway
