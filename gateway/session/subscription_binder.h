#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "common/api/gateway_api.h"
#include "gateway/access/guests.h"
#include "gateway/session/client_subscription.h"

namespace livegrid::gateway {

class Hub;

// Compiles one guest's queries into subscriptions, under its read rules and within its limits. It
// starts none of them, and tells the client nothing.
class SubscriptionBinder {
 public:
  SubscriptionBinder(Hub& hub, const Guest& guest) : hub_(hub), guest_(guest) {}

  // It is on the guest's account until Release.
  absl::StatusOr<std::unique_ptr<ClientSubscription>> Bind(const SubscribeCommand& request,
                                                           SubscriptionSet& owner);
  void Release(const ClientSubscription& subscription);

  // These two give it the query to go on with: as its next condition, or as its reader's plan.
  absl::Status Modify(ClientSubscription& subscription, const ModifyCommand& request);
  // Returns whether the rows that the guest may read of its table have changed.
  absl::StatusOr<bool> FollowRule(ClientSubscription& subscription);

 private:
  Account& account() const { return *guest_.account(); }
  absl::Status CheckMayStart(bool once) const;
  absl::StatusOr<BoundQuery> Compile(std::string_view query, std::span<const Value> parameters,
                                     bool once, const std::optional<Binding>& earlier);
  Projections::Made ProjectionOf(const SelectPlan& plan, bool once, TableQueries& table);
  void Adopt(ClientSubscription& subscription, BoundQuery bound);
  void CountBytes(ClientSubscription& subscription, const SelectPlan& plan);

  Hub& hub_;
  const Guest& guest_;
  Holding holding_{account()};
};

}  // namespace livegrid::gateway
