#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "common/query/expression.h"
#include "common/query/index/query_index.h"
#include "gateway/session/projection.h"

namespace livegrid::gateway {

class Follower;
class Session;
struct Subscription;

// What the subscriptions to one table share.
struct TableQueries : std::enable_shared_from_this<TableQueries> {
  TableQueries(SchemaPtr table, bool use_anchors) : schema(std::move(table)), index(use_anchors) {}

  inline void Add(Subscription& subscription);

  SchemaPtr schema;
  Projections projections;
  // Every lasting subscription is here from its start, though it takes the matches only while it
  // has no follower. So joining the live feed costs nothing, however many do it at once.
  QueryIndex index;
  std::vector<Subscription*> by_query;
};

// Owned by its session.
struct Subscription {
  std::shared_ptr<TableQueries> table;
  std::shared_ptr<const Projection> projection;
  Session* session = nullptr;
  Follower* follower = nullptr;  // Null while it is on the live feed.
  SubscriptionId id{};
  uint32_t member = 0;  // Its place in the follower.

  ExpressionPtr condition;
  QueryId query{};      // In the table's index, unless `once`.
  uint64_t serial = 0;  // Orders it among its session's commands.
  bool every_change = false;
  bool once = false;
  bool live = false;  // The client has been told so, and not reset since.
};

void TableQueries::Add(Subscription& subscription) {
  subscription.query = index.Add(*subscription.condition);
  by_query.resize(std::max<size_t>(by_query.size(), Raw(subscription.query) + 1));
  by_query[Raw(subscription.query)] = &subscription;
}

}  // namespace livegrid::gateway
