#include "gateway/session/subscription.h"

#include <algorithm>

namespace livegrid::gateway {

void Subscription::Index() {
  Unindex();
  query = table->index.Add(*condition);
  table->by_query.resize(std::max<size_t>(table->by_query.size(), Raw(*query) + 1));
  table->by_query[Raw(*query)] = this;
}

void Subscription::Unindex() {
  if (query) table->index.Remove(*std::exchange(query, std::nullopt));
}

const ExpressionPtr& Subscription::Condition() {
  if (!condition) condition = std::make_shared<const Expression>(table->index.ConditionOf(*query));
  return condition;
}

}  // namespace livegrid::gateway
