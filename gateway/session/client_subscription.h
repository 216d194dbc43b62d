#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gateway/delivery/subscription.h"
#include "gateway/hub/cpu_limiter.h"
#include "gateway/results/result_reader.h"
#include "gateway/session/bound_query.h"

namespace livegrid::gateway {

// A subscription that a client asked for, as against the one that feeds a shared result.
struct ClientSubscription : Subscription {
  // Whether its copy stands at its session's position.
  bool in_step() const { return on_feed() || (reader && reader->reading != nullptr); }
  TableId table_id() const { return table->schema->id; }

  // As it was last asked for, since a new read rule needs it compiled again.
  std::string text;
  std::vector<Value> parameters;
  Binding binding;
  std::unique_ptr<ResultReader> reader;  // Set if it reads a result, and so has no condition.

  std::optional<uint64_t> awaited_by;  // The command that its next kLive answers.
  bool has_been_live = false;

  // For its user's limits and for sys.subscriptions.
  uint64_t public_id = 0;
  Time since;
  size_t bytes = 0;  // On the account.
  Duration cpu_time{};
  RecentCost recent_cost;
  uint64_t faults = 0;
  std::unique_ptr<std::string> anchor;  // Once it has been asked for.
};

}  // namespace livegrid::gateway
