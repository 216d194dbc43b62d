#include "gateway/delivery/subscription.h"

namespace livegrid::gateway {

void Subscription::Index() {
  Unindex();
  table->audiences.Add(*this, *condition);
}

void Subscription::Unindex() {
  if (query) table->audiences.Remove(*this);
}

void Subscription::TakeNextCondition() {
  condition = std::exchange(next_condition, nullptr);
  Index();
}

const ExpressionPtr& Subscription::Condition() {
  if (!condition) condition = std::make_shared<const Expression>(table->index.ConditionOf(*query));
  return condition;
}

}  // namespace livegrid::gateway
