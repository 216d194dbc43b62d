#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <span>
#include <vector>

#include "common/query/index/query_index.h"

namespace livegrid::gateway {

struct Subscription;

// Who listens to each query of one index. Subscriptions with equal conditions share a query,
// whichever sessions they belong to, so a change is matched once for all of them.
class Audiences {
 public:
  // It must have no other queries.
  explicit Audiences(QueryIndex& index) : index_(index) {}

  // These set and clear the subscription's `query`.
  void Add(Subscription& subscription, const Expression& condition);
  void Remove(Subscription& subscription);

  // Valid until the next Add or Remove.
  std::span<Subscription* const> Of(QueryId query) const { return by_query_[Raw(query)].members; }
  void Prefetch(QueryId query) const { __builtin_prefetch(&by_query_[Raw(query)]); }

 private:
  struct alignas(32) Audience {
    absl::InlinedVector<Subscription*, 2> members;
    uint64_t hash = 0;
  };

  QueryId QueryFor(const Expression& condition);

  QueryIndex& index_;
  std::vector<Audience> by_query_;
  // By the hash of the condition. Of two that collide, only the first can be shared.
  absl::flat_hash_map<uint64_t, QueryId> by_hash_;
};

}  // namespace livegrid::gateway
