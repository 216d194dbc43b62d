// The workloads as a broker sees them: it routes by topic, and leaves the test of the volume to
// the subscriber.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tests/bench/order_stream.h"

namespace livegrid::peers {

class Topics {
 public:
  // A topic is `symbol.owner`, with a subscription for each pair that each query wants.
  static Topics OfQueries(size_t queries);
  // A topic is a symbol, with a subscription for each that the query of `livegrid bench fanout`
  // wants.
  static Topics OfFanout();

  size_t Of(const OrderTable::Row& row) const {
    return by_owner_ ? (size_t{row.symbol} * OrderTable::kOwners) + row.owner : row.symbol;
  }
  size_t size() const { return topics_.size(); }
  // Ends with a zero byte.
  std::string_view name(size_t topic) const { return topics_[topic].name; }
  uint32_t subscriptions(size_t topic) const { return topics_[topic].subscriptions; }

 private:
  struct Topic {
    std::string name;
    uint32_t subscriptions = 0;
  };

  bool by_owner_ = false;
  std::vector<Topic> topics_;
};

// What is published for a change: as little as a subscriber could work with.
struct Payload {
  uint32_t change = 0;  // Counted from 0.
  uint32_t id = 0;
  uint32_t cents = 0;
  uint16_t volume = 0;
  uint16_t buys = 0;

  static Payload Of(uint64_t change, const Order& order) {
    return {static_cast<uint32_t>(change), order.id, order.row.cents, order.row.volume,
            static_cast<uint16_t>(order.row.buys)};
  }
};

}  // namespace livegrid::peers
