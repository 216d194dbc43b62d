#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "common/api/gateway_api.h"
#include "gateway/access/guests.h"
#include "gateway/session/frame_sender.h"
#include "gateway/session/subscription_binder.h"
#include "gateway/system/computed_table.h"

namespace livegrid::gateway {

// One session's subscriptions, and the one position that its live ones share.
//
// They are on the live feed until the session's queue passes its limit. Then they fall back to the
// end of its last frame: those with `every_change` go on from there through the log, at the
// client's pace, and the others are reset. Those start again once the session has caught up. A
// session that resumes is in the same state: behind, at the token's position.
class SubscriptionSet final : public Sink {
 public:
  using ById = absl::btree_map<SubscriptionId, std::unique_ptr<ClientSubscription>>;

  SubscriptionSet(Hub& hub, const Guest& guest, FrameSender& sender);
  ~SubscriptionSet() override;

  bool Has(SubscriptionId id) const { return by_id_.contains(id); }
  // Whether all that the commands up to this one started or modified are live, or have ended.
  bool AreLive(uint64_t command) const { return not_live_.empty() || *not_live_.begin() > command; }
  // Whether those to computed tables have been sent all that was acknowledged before `moment`. If
  // not, the hub is woken when it is worth asking again.
  bool ReachComputed(Moment moment);

  // `command` counts the session's commands. Each call gives the client its answer.
  void Subscribe(const SubscribeCommand& request, uint64_t command);
  // `position` is a committed one, or the reason why there is none.
  void Resume(std::span<const SubscribeCommand> requests, absl::StatusOr<Position> position,
              uint64_t command);
  void Modify(const ModifyCommand& request, uint64_t command);
  void Cancel(SubscriptionId id);
  // Tells the client nothing.
  void Drop(SubscriptionId id);

  // For the hub.
  void EndThoseOfDroppedTables(const Catalogue& catalogue);
  void RestartThoseOnFeed(const absl::Status& cause);
  void SendPosition();
  // The hub's staleness has changed. If it has ended, the live feed is between passes.
  void TellStaleness();
  // That of a computed table has. The live feed is between passes.
  void TellStalenessOf(TableId table);
  // Ends the session.
  void Close(absl::Status cause);

  // Starts again those whose read rule has changed, and ends those that are no longer allowed.
  void ReviewRules();
  bool follows_computed_table() const { return !computed_.empty(); }

  // For those who limit and list subscriptions.
  const ById& by_id() const { return by_id_; }
  uint64_t public_id() const { return public_id_; }
  const std::optional<std::string>& user() const { return guest_.rights().user(); }

  // For results.
  const std::shared_ptr<Account>& account() const { return guest_.account(); }
  FrameSender& sender() { return sender_; }
  void ChangeTotal(const Subscription& subscription, uint64_t from, uint64_t to);
  // Asks for the memory that Charge touches.
  static void PrefetchCharge(Subscription& charged);

  uint64_t serial() const override { return serial_; }
  bool HasRoom() const override { return sender_.HasRoom() && !IsPaused(); }
  bool IsPaused() const override;
  void Charge(Subscription& charged, const Cost& cost) override;
  bool CanMerge() const override {
    return sender_.IsBackedUp() && sender_.CheckLimits(0.375).ok() && !IsPaused();
  }
  absl::Status CheckPace() const override { return sender_.CheckLimits(0.5); }
  bool IsBehind() const override { return sender_.behind() != nullptr; }
  void Take(ChangeBatch& batch, std::span<const Hit> hits, const Convoy* source) override;
  void EndSlice(const Convoy& source) override { sender_.EndSlice(source); }
  void EndPass(const Convoy& source) override { sender_.EndPass(source); }
  void Join(Subscription& joining) override;
  void Leave(Subscription& /*subscription*/) override { sender_.Settle(); }
  void Restart(Subscription& subscription, const absl::Status& cause) override;
  void End(Subscription& subscription, const absl::Status& cause) override;

 private:
  // For a loop that may remove some.
  std::vector<ClientSubscription*> All() const;
  // Null if it has been refused.
  ClientSubscription* Add(const SubscribeCommand& request, uint64_t command);
  void Announce(ClientSubscription& subscription);
  void Start(ClientSubscription& subscription, bool again);
  void AwaitLive(ClientSubscription& subscription, uint64_t command);
  // Returns whether it was awaited.
  bool StopAwaiting(ClientSubscription& subscription);
  void SayLive(ClientSubscription& subscription);
  void SayStale(ClientSubscription& subscription);
  void TellStaleness(ClientSubscription& subscription);
  void LeaveConvoy(ClientSubscription& subscription);
  void Detach(ClientSubscription& subscription);
  void Remove(ClientSubscription& subscription);
  void RemoveAll();
  void FallBehind(const absl::Status& cause);

  Hub& hub_;
  const Guest& guest_;
  FrameSender& sender_;
  uint64_t serial_;
  uint64_t public_id_;
  SubscriptionBinder binder_{hub_, guest_};
  ById by_id_;
  absl::btree_multiset<uint64_t> not_live_;    // Their `awaited_by`.
  absl::btree_map<TableId, size_t> computed_;  // How many follow each computed table.
};

}  // namespace livegrid::gateway
