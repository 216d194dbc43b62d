#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "common/api/gateway_api.h"
#include "gateway/session/outbox.h"
#include "gateway/session/subscription.h"

namespace livegrid::gateway {

class Hub;

// One client's subscriptions, and the one position that its live ones share.
//
// A session is on the live feed until its queue passes `queue_bytes`. Then it falls back to the end
// of its last frame: its `every_change` subscriptions go on from there through the log, at the
// client's pace, and the others are reset. Those start again once it has caught up.
class Session final : public SessionStream {
 public:
  Session(Hub& hub, size_t queue_bytes);
  ~Session() override;

  void Send(SessionCommand command) override;
  void Receive(Callback<absl::StatusOr<FrameMessage>> done) override;

  uint64_t serial() const { return serial_; }
  std::vector<Subscription*> Subscriptions() const;

  // Whether a follower may add to the queue.
  bool HasRoom() const;
  bool IsHalfFull() const { return outbox_.bytes() > queue_bytes_ / 2; }
  bool IsBehind() const { return behind_ != nullptr; }
  absl::Status TooSlow() const;

  // From the live feed if `source` is null, otherwise from a follower.
  void PushDeltas(Buffer deltas, const Follower* source);
  void EndPass(const Follower* source);
  // Call before pushing deltas from the live feed. If it returns true they are not wanted.
  bool LeaveFeedIfFull();
  // Scratch space for Delivery.
  uint32_t& delivery_share() { return delivery_share_; }

  // The subscription's follower has reached the live feed.
  void Join(Subscription& subscription);
  void Restart(Subscription& subscription, const absl::Status& cause);
  // These two destroy the subscription.
  void Complete(Subscription& once);
  void Fail(Subscription& subscription, const absl::Status& cause);

  // Returns whether any barrier is still waiting.
  bool AnswerBarriers();

 private:
  struct Barrier {
    uint32_t id = 0;
    uint64_t serial = 0;
    std::optional<absl::StatusOr<Position>> heads;
  };

  void Run(const SubscribeCommand& command);
  void Run(const CancelCommand& command);
  void Run(const BarrierCommand& command);
  void Run(const ResumeCommand& /*command*/) {}
  void Run(const ModifyCommand& /*command*/) {}
  void Run(const PaceCommand& /*command*/) {}
  absl::Status Subscribe(const SubscribeCommand& command);
  void LeaveFollower(Subscription& subscription);
  void Remove(Subscription& subscription);
  void Close(absl::Status cause);

  const PositionPtr& position() const;
  void Notify(Notice notice);
  void EndFrame();
  void Flush();

  Hub& hub_;
  size_t queue_bytes_;
  uint64_t serial_;
  uint32_t delivery_share_ = 0;

  absl::btree_map<SubscriptionId, std::unique_ptr<Subscription>> subscriptions_;
  absl::btree_set<uint64_t> not_live_;  // Their serials.
  std::deque<Barrier> barriers_;
  uint64_t last_command_ = 0;

  Follower* behind_ = nullptr;  // Holds the live subscriptions while they are off the live feed.
  bool mid_pass_ = false;       // The queue ends in part of a pass, so no frame may end there.
  Outbox outbox_;
  Callback<absl::StatusOr<FrameMessage>> receiver_;
  absl::Status closed_;
  Trigger flush_;
  Lifetime lifetime_;
};

}  // namespace livegrid::gateway
