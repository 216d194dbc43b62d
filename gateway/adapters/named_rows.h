// Rows as the simple door spells them: a Struct from column names to plain values.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/api/gateway_api.h"
#include "common/data/named_write.h"
#include "common/data/row_event.h"
#include "livegrid/v1/simple.pb.h"

namespace livegrid::gateway {

// Fails if the results do not fit one message.
absl::Status EncodeResults(const std::vector<StatementResult>& results, v1::SqlResponse& out);

absl::StatusOr<NamedOperation> DecodeOperation(const v1::TransactRequest::Operation& message,
                                               const Schema& schema);

// Turns the frames of a session with one subscription into messages. It expands one message's worth
// of events at a time, since a row takes many times the room here that it does packed.
class EventPager {
 public:
  explicit EventPager(bool once) : once_(once) {}

  // Only when Next has nothing more.
  void Add(FrameMessage message);
  // Empty when everything added has been given out.
  std::optional<v1::SubscribeResponse> Next();
  // How the subscription ended. The events before that are still given out.
  const std::optional<absl::Status>& end() const { return end_; }

 private:
  using Event = v1::SubscribeResponse::Event;

  std::optional<Event> NextEvent();
  absl::StatusOr<std::optional<Event>> Step();
  std::optional<Event> OnNotice(const Notice& notice);
  Event Spell(const RowEvent& row) const;

  bool once_;
  std::shared_ptr<const ResultLayout> layout_;
  std::vector<std::string> names_;  // Of the layout's columns, made unique.
  std::deque<FramePart> parts_;
  bool frame_ends_ = false;  // With `parts_`.
  bool frame_open_ = false;  // Events have been given out, and no end of frame since.
  Deltas deltas_;
  size_t next_row_ = 0;           // Among the events of `deltas_`.
  std::optional<Event> carried_;  // Did not fit the previous message.
  std::optional<absl::Status> end_;
};

}  // namespace livegrid::gateway
