#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <span>
#include <vector>

#include "common/base/executor.h"
#include "gateway/access/account.h"
#include "gateway/delivery/merge_buffer.h"
#include "gateway/session/outbox.h"

namespace livegrid::gateway {

class Hub;

// Makes one session's events into frames, at its client's pace.
//
// Usually each pass of the live feed is a frame. While the client has not taken the earlier ones,
// or the next is not due, the frame is held open across passes and its events are merged.
class FrameSender {
 public:
  // `on_failed` hears, in a later task, of a subscription whose client has been told that it ended.
  FrameSender(Hub& hub, Account& account, Callback<SubscriptionId> on_failed);
  FrameSender(const FrameSender&) = delete;
  FrameSender& operator=(const FrameSender&) = delete;
  ~FrameSender();

  void Receive(Callback<absl::StatusOr<FrameMessage>> done);
  // The receiver gets this error from now on.
  void Close(absl::Status cause);
  bool closed() const { return !closed_.ok(); }
  // Of frames from the live feed.
  void SetSpacing(Duration spacing);

  // Where the last frame left the session.
  const PositionPtr& position() const;
  // The convoy whose passes make the frames, while the live feed's do not.
  const Convoy* behind() const { return behind_; }
  size_t bytes() const { return outbox_.bytes() + counted_merged_bytes_; }
  // After a no, the hub is woken when the client has read something.
  bool HasRoom() const;
  bool AreAllQueuesFull() const;
  // Whether a convoy's changes are better merged than queued.
  bool IsBackedUp() const { return outbox_.bytes() > convoy_window_; }
  // The error that names the limit, if the session holds over this share of it; otherwise OK.
  absl::Status CheckLimits(double share) const;

  // From the live feed.
  void TakeLive(ChangeBatch& batch, std::span<const Hit> hits);
  void ChangeTotal(SubscriptionId id, uint64_t from, uint64_t to);
  void EndLivePass();
  // Between passes: ends a frame that is being held.
  void Settle();

  // From a convoy, or from nowhere for the rows of a result. Those come all at once, so they do
  // not count toward the session's own limit.
  void Take(ChangeBatch& batch, std::span<const Hit> hits, const Convoy& source);
  void Push(Buffer deltas, const Convoy* source);
  // What has been merged of a convoy's changes is queued by these three: when there is room, when
  // the frame cannot end without it, and at once.
  void EndSlice(const Convoy& source);
  void EndPass(const Convoy& source);
  void Drain(const Convoy& source);
  void Notify(Notice notice);
  // The frame that is being held does not wait for the spacing.
  void Hurry();
  // Drops what is being merged for a subscription that has ended or is reset.
  void Forget(SubscriptionId id);
  // Sends the position if it has moved, so that a quiet session's resume token advances.
  void SendPosition();

  // Drops all that the live feed has given since position(). No frame ends until Follow.
  void FallBack();
  // Ends the frame. Later ones are the passes of `convoy`, or of the live feed if it is null.
  void Follow(const Convoy* convoy);

 private:
  struct Total {
    uint64_t told = 0;
    uint64_t now = 0;
  };

  bool frame_open() const {
    return mid_pass_ || held_at_ != nullptr || catching_up_.contains(behind_);
  }
  void BeginLivePass();
  void ReleaseIfDue();
  void EndLiveFrame();
  void EndFrame();
  bool FailOversized();
  void CountMergedBytes();
  void Flush();

  Hub& hub_;
  Account& account_;
  Holding holding_{account_};
  Callback<SubscriptionId> on_failed_;
  size_t convoy_window_;
  Outbox outbox_;
  size_t uncounted_bytes_ = 0;
  PositionPtr last_sent_;
  bool fell_back_ = false;  // And the client has not read as far as that.
  mutable bool room_wanted_ = false;

  const Convoy* behind_ = nullptr;
  bool mid_pass_ = false;  // The queue ends in part of a pass, so no frame may end there.
  PositionPtr held_at_;    // Where the frame began, if it is being held.
  MergeBuffer merged_;
  absl::flat_hash_map<const Convoy*, MergeBuffer> catching_up_;
  size_t counted_merged_bytes_ = 0;
  absl::btree_map<SubscriptionId, Total> totals_;
  std::vector<Hit> unmerged_;
  Duration spacing_{};
  Time last_live_frame_;

  Callback<absl::StatusOr<FrameMessage>> receiver_;
  absl::Status closed_;
  Trigger flush_;
  Trigger merge_;
  Lifetime lifetime_;
  Time wake_at_ = Time::max();
};

}  // namespace livegrid::gateway
