#include "gateway/delivery/audiences.h"

#include <xxhash.h>

#include <string>

#include "gateway/delivery/subscription.h"

namespace livegrid::gateway {

QueryId Audiences::QueryFor(const Expression& condition) {
  const std::string fingerprint = condition.Fingerprint();
  const uint64_t hash = XXH3_64bits(fingerprint.data(), fingerprint.size());
  const auto [known, is_new] = by_hash_.try_emplace(hash);
  if (!is_new && index_.ConditionOf(known->second).Fingerprint() == fingerprint) {
    return known->second;
  }
  const QueryId query = index_.Add(condition);
  if (is_new) known->second = query;
  if (Raw(query) >= by_query_.size()) by_query_.resize(Raw(query) + 1);
  by_query_[Raw(query)].hash = hash;
  return query;
}

void Audiences::Add(Subscription& subscription, const Expression& condition) {
  const QueryId query = QueryFor(condition);
  auto& members = by_query_[Raw(query)].members;
  subscription.query = query;
  subscription.seat = static_cast<uint32_t>(members.size());
  members.push_back(&subscription);
}

void Audiences::Remove(Subscription& subscription) {
  const QueryId query = *std::exchange(subscription.query, std::nullopt);
  Audience& audience = by_query_[Raw(query)];
  audience.members.back()->seat = subscription.seat;
  audience.members[subscription.seat] = audience.members.back();
  audience.members.pop_back();
  if (!audience.members.empty()) return;
  const auto known = by_hash_.find(audience.hash);
  if (known != by_hash_.end() && known->second == query) by_hash_.erase(known);
  audience.members.shrink_to_fit();
  index_.Remove(query);
}

}  // namespace livegrid::gateway
