#pragma once

#include <absl/container/btree_map.h>

#include <cstdint>

#include "gateway/delivery/subscription.h"

namespace livegrid::gateway {

// Subscriptions that wait for nothing but their own sessions. A session that is not ready costs one
// step, however many it has waiting.
template <typename T>
class SessionQueues {
 public:
  bool empty() const { return waiting_.empty(); }
  void Add(const Subscription& subscription, T& item) { waiting_[subscription.key()] = &item; }
  void Remove(const Subscription& subscription) { waiting_.erase(subscription.key()); }

  // Offers each session's items in order until `take` declines one. It may add and remove any. The
  // session that last had one taken is the last to be asked.
  template <typename Take>
  void Offer(Take take) {
    const Key start{last_served_ + 1, {}};
    OfferRange(start, {~uint64_t{0}, {}}, take);
    OfferRange({}, start, take);
  }

 private:
  using Key = Subscription::Key;

  template <typename Take>
  void OfferRange(Key from, Key to, Take& take) {
    for (auto next = waiting_.lower_bound(from); next != waiting_.end() && next->first < to;
         next = waiting_.lower_bound(from)) {
      const auto [key, item] = *next;
      if (take(*item)) {
        waiting_.erase(key);
        last_served_ = key.first;
        from = key;
      } else {
        from = {key.first + 1, {}};
      }
    }
  }

  absl::btree_map<Key, T*> waiting_;
  uint64_t last_served_ = 0;
};

}  // namespace livegrid::gateway
