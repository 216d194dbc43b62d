#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "common/query/plan.h"
#include "gateway/delivery/subscription.h"

namespace livegrid::gateway {

class SharedResult;
class SubscriptionSet;

// A client's subscription to a top-N or an aggregate. After a modification it goes on reading the
// old result until the new one is ready.
struct ResultReader {
  Subscription& subscription;
  SubscriptionSet& owner;
  std::shared_ptr<const SelectPlan> plan;

  SharedResult* awaited = nullptr;
  SharedResult* reading = nullptr;
  Window window;                  // Of `reading`.
  std::optional<uint64_t> total;  // Of a window, for its kLive.
};

}  // namespace livegrid::gateway
