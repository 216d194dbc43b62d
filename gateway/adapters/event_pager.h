#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/api/resume_token.h"
#include "common/data/delta_frame.h"
#include "common/data/row_event.h"
#include "livegrid/v1/simple.pb.h"

namespace livegrid::gateway {

// Turns the frames of a session with one subscription into messages. It expands one message's worth
// of events at a time, since a row takes many times the room here that it does packed.
class EventPager {
 public:
  static constexpr SubscriptionId kId{1};

  explicit EventPager(bool once = false) : once_(once) {}

  // The client holds a copy. Returns the binding to resume it with; if that is empty, the first
  // event is a reset. Only before Add.
  std::string ResumeFrom(const ResumeToken& token);
  // Only when Next has nothing more.
  void Add(FrameMessage message);
  // Empty when everything added has been given out.
  std::optional<v1::SubscribeResponse> Next();
  // How the subscription ended. The events before that are still given out.
  const std::optional<absl::Status>& end() const { return end_; }

 private:
  using Event = v1::SubscribeResponse::Event;

  void EndFrame(v1::SubscribeResponse& page);
  std::optional<Event> NextEvent();
  absl::StatusOr<std::optional<Event>> Step();
  std::optional<Event> OnNotice(const Notice& notice);
  void Start(const Notice& notice);
  Event Spell(const RowEvent& row) const;

  bool once_;
  std::shared_ptr<const ResultLayout> layout_;
  std::vector<std::string> key_names_;  // Of the layout, made unique.
  std::vector<std::string> names_;
  std::optional<v1::SubscribeResponse::Order> unsent_order_;

  std::deque<FramePart> parts_;
  bool frame_ends_ = false;  // With `parts_`.
  bool frame_open_ = false;  // Events have been given out, and no end of frame since.
  Deltas deltas_;
  size_t next_row_ = 0;           // Among the events of `deltas_`.
  std::optional<Event> carried_;  // Did not fit the previous message.
  std::optional<absl::Status> end_;

  std::string binding_;
  Standing standing_ = Standing::kNowhere;
  StreamProgress progress_;
  std::optional<ResumeToken> token_;  // The client's latest, if it has one.
};

}  // namespace livegrid::gateway
