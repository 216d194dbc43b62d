#pragma once

#include <absl/container/btree_map.h>

#include <cstdint>

namespace livegrid::gateway {

class SubscriptionSet;

// One loop's sessions, by serial, and so the oldest first.
using Sessions = absl::btree_map<uint64_t, SubscriptionSet*>;

}  // namespace livegrid::gateway
