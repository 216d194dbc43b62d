#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "common/query/expression.h"
#include "gateway/delivery/sink.h"
#include "gateway/delivery/table_queries.h"

namespace livegrid::gateway {

// A standing request for the rows of a table that meet a condition. Owned by its sink.
struct Subscription {
  // Unique among clients' subscriptions, the same from run to run, and in order of session.
  using Key = std::pair<uint64_t, SubscriptionId>;
  Key key() const { return {sink->serial(), id}; }

  bool on_feed() const { return query && convoy == nullptr; }

  // Puts the condition in the table's index, instead of any earlier one.
  void Index();
  void Unindex();
  // Likewise with the next condition, which becomes the present one.
  void TakeNextCondition();
  // `condition`, taken back from the index if it was let go.
  const ExpressionPtr& Condition();

  std::shared_ptr<TableQueries> table;
  std::shared_ptr<const Projection> projection;
  Sink* sink = nullptr;
  Convoy* convoy = nullptr;
  SubscriptionId id{};
  uint32_t place = 0;  // In the convoy.
  bool every_change = false;
  bool once = false;
  std::optional<QueryId> query;  // In the table's index.
  uint32_t seat = 0;             // Its place in that query's audience.

  ExpressionPtr condition;       // Let go on the live feed, where only the index needs it.
  ExpressionPtr next_condition;  // Of a modification that has not begun.
};

}  // namespace livegrid::gateway
