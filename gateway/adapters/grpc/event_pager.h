#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gateway/door/single_query.h"
#include "livegrid/v1/simple.pb.h"

namespace livegrid::gateway {

// Turns a query's events into the simple door's messages.
class EventPager {
 public:
  // Empty when `query` has nothing more.
  absl::StatusOr<std::optional<v1::SubscribeResponse>> Next(SingleQuery& query);

 private:
  using Event = v1::SubscribeResponse::Event;

  std::optional<Event> NextEvent(SingleQuery& query);
  void Start(const ResultLayout& layout);
  Event Spell(const RowEvent& row) const;

  std::vector<std::string> key_names_;  // Of the layout, made unique.
  std::vector<std::string> names_;
  std::optional<v1::SubscribeResponse::Order> unsent_order_;
  bool frame_open_ = false;       // Events have been given out, and no end of frame since.
  std::optional<Event> carried_;  // Did not fit the previous message.
};

}  // namespace livegrid::gateway
