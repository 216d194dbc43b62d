#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "common/api/gateway_api.h"
#include "gateway/session/frame_sender.h"
#include "gateway/session/subscription_set.h"

namespace livegrid::gateway {

// Runs one client's commands, in order.
class Session final : public SessionStream {
 public:
  Session(std::shared_ptr<Hub> hub, GuestPtr guest);
  ~Session() override;

  void Send(SessionCommand command) override;
  void Receive(Callback<absl::StatusOr<FrameMessage>> done) override {
    sender_.Receive(std::move(done));
  }

  uint64_t serial() const { return subscriptions_.serial(); }
  // Returns whether any barrier is still waiting.
  bool AnswerBarriers();

 private:
  struct Barrier {
    uint32_t id = 0;
    uint64_t command = 0;
    Moment moment{};
    std::optional<Position> heads;
  };

  absl::Status CheckRoomForAnswer();

  void Run(const SubscribeCommand& command);
  void Run(const CancelCommand& command) { subscriptions_.Cancel(command.id); }
  void Run(const BarrierCommand& command);
  void Run(const ResumeCommand& /*command*/) {}
  void Run(const ModifyCommand& command) { subscriptions_.Modify(command, last_command_); }
  void Run(const PaceCommand& command);

  void FindHeads(Barrier& barrier);
  void Defer(SessionCommand command);
  void Resume(absl::StatusOr<Position> position);
  absl::StatusOr<Position> CheckToken(Position position, const absl::StatusOr<Position>& heads);
  void OnRightsChanged();
  void CloseForRepeated(SubscriptionId id);
  void Close(absl::Status cause);

  std::shared_ptr<Hub> hub_;
  GuestPtr guest_;
  FrameSender sender_;
  SubscriptionSet subscriptions_;
  std::deque<Barrier> barriers_;
  uint64_t last_command_ = 0;

  // From the first subscription with a binding until its ResumeCommand has been checked.
  std::vector<SessionCommand> deferred_;
  size_t deferred_bytes_ = 0;
  bool checking_token_ = false;
  Holding waiting_commands_{*guest_->account()};  // Those, and the barriers.
  Guest::Watch watch_{*guest_, [this] { OnRightsChanged(); }};
  Lifetime lifetime_;
};

}  // namespace livegrid::gateway
