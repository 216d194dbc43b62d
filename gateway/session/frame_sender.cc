#include "gateway/session/frame_sender.h"

#include <algorithm>

#include "common/base/limits.h"
#include "gateway/hub/hub.h"

namespace livegrid::gateway {
namespace {

// Enough to keep a fast client busy while the next page is fetched.
constexpr size_t kConvoyWindowBytes = 4 * limits::kMiB;
// Merging begins in the background at a quarter of these, and cannot wait beyond them.
constexpr size_t kMostQueuedBatches = 32;
// What a session may hold even when its user or the gateway is short of memory.
constexpr size_t kSpareBytes = 256 * limits::kKiB;

}  // namespace

FrameSender::FrameSender(Hub& hub, Account& account, Callback<SubscriptionId> on_failed)
    : hub_(hub),
      account_(account),
      on_failed_(std::move(on_failed)),
      convoy_window_(std::min(hub.context().limits.session_queue_bytes / 4, kConvoyWindowBytes)),
      outbox_(hub.counters()),
      flush_(hub.executor(), [this] { Flush(); }),
      merge_(hub.executor(), [this] {
        merged_.MergeQueued();
        CountMergedBytes();
      }) {}

FrameSender::~FrameSender() {
  hub_.counters().Subtract(Counter::kQueuedBytes, counted_merged_bytes_);
  hub_.ForgetSender(*this);
}

const PositionPtr& FrameSender::position() const {
  if (behind_ != nullptr) return behind_->position();
  return held_at_ ? held_at_ : hub_.feed().position();
}

// Limits.

bool FrameSender::AreAllQueuesFull() const {
  return hub_.counters().Get(Counter::kQueuedBytes) > hub_.context().limits.all_queues_bytes;
}

bool FrameSender::HasRoom() const {
  // A snapshot for a client that is not reading would only take the place of what was dropped.
  const size_t window =
      fell_back_ || AreAllQueuesFull() || account_.IsOverMemory() ? 0 : convoy_window_;
  room_wanted_ |= outbox_.bytes() > window;
  return outbox_.bytes() <= window;
}

absl::Status FrameSender::CheckLimits(double share) const {
  const auto held = static_cast<double>(bytes() - std::min(bytes(), uncounted_bytes_));
  const GatewayLimits& limits = hub_.context().limits;
  if (held > share * limits.session_queue_bytes) {
    return LimitExceeded("the client reads too slowly for the session's queue limit of {} bytes",
                         limits.session_queue_bytes);
  }
  // When all the queues together are too large, those above an even share give way.
  if (AreAllQueuesFull() &&
      bytes() * hub_.counters().Get(Counter::kSessions) > limits.all_queues_bytes) {
    return LimitExceeded("the client reads too slowly for the limit of {} bytes on all queues",
                         limits.all_queues_bytes);
  }
  if (held > kSpareBytes && account_.IsOverMemory()) {
    return WithContext("the client reads too slowly", account_.CheckMemory());
  }
  return absl::OkStatus();
}

// No subscription may be destroyed during a delivery, but the client has to hear before it gets
// anything more of them.
bool FrameSender::FailOversized() {
  const std::vector<SubscriptionId> failed = hub_.delivery().encoder().TakeOversized();
  for (const SubscriptionId id : failed) {
    outbox_.Push(Notice{Notice::Kind::kError, id,
                        LimitExceeded("a row's selected values are over the limit of {} MiB",
                                      limits::kEventBytes / limits::kMiB)});
    hub_.executor().Post(lifetime_.Guard([this, id] { on_failed_(id); }));
  }
  return !failed.empty();
}

void FrameSender::CountMergedBytes() {
  size_t bytes = merged_.bytes();
  for (const auto& [convoy, merged] : catching_up_) bytes += merged.bytes();
  holding_.Track(outbox_.bytes() + bytes);
  if (bytes == counted_merged_bytes_) return;
  hub_.counters().Add(Counter::kQueuedBytes, bytes - std::exchange(counted_merged_bytes_, bytes));
}

// The live feed.

void FrameSender::BeginLivePass() {
  if (std::exchange(mid_pass_, true)) return;
  hub_.EndFrameAfterPass(*this);
  const bool early =
      spacing_ > Duration::zero() && hub_.executor().Now() < last_live_frame_ + spacing_;
  const bool slow =
      outbox_.HasFrame() &&
      outbox_.bytes() > std::min(hub_.context().tuning.merge_after_bytes, convoy_window_);
  if (!held_at_ && (early || slow)) held_at_ = hub_.feed().position();
}

void FrameSender::TakeLive(ChangeBatch& batch, std::span<const Hit> hits) {
  BeginLivePass();
  if (held_at_ && !std::ranges::all_of(hits, &Hit::every_change)) {
    unmerged_.clear();
    const bool can_wait = merged_.queued_batches() < kMostQueuedBatches && batch.Keep() != nullptr;
    for (const Hit& hit : hits) {
      if (hit.every_change) {
        unmerged_.push_back(hit);
      } else if (!can_wait) {
        merged_.Add(batch.changes(), hit);
      }
    }
    if (can_wait) {
      merged_.Queue(batch.Keep(), hits);
      if (merged_.queued_batches() >= kMostQueuedBatches / 4) merge_.PullInBackground();
    }
    hub_.counters().Add(Counter::kMerged, hits.size() - unmerged_.size());
    CountMergedBytes();
    hits = unmerged_;
  }
  hub_.delivery().encoder().Encode(
      batch, hits, [&](Buffer deltas) { outbox_.Push(std::move(deltas), /*tentative=*/true); });
  holding_.Track(bytes());
  FailOversized();
}

void FrameSender::ChangeTotal(SubscriptionId id, uint64_t from, uint64_t to) {
  BeginLivePass();
  totals_.try_emplace(id, Total{from}).first->second.now = to;
}

void FrameSender::EndLivePass() {
  if (behind_ != nullptr || !std::exchange(mid_pass_, false)) return;
  // Holding a frame for a slow client gains nothing if none of it can be merged.
  const bool pointless = spacing_ == Duration::zero() && merged_.bytes() == 0 && totals_.empty();
  if (!held_at_ || pointless) return EndLiveFrame();
  ReleaseIfDue();
}

void FrameSender::SetSpacing(Duration spacing) {
  spacing_ = spacing;
  ReleaseIfDue();
}

void FrameSender::ReleaseIfDue() {
  if (!held_at_ || mid_pass_ || outbox_.HasFrame()) return;
  const Time due = last_live_frame_ + spacing_;
  if (hub_.executor().Now() >= due) return EndLiveFrame();
  if (due >= wake_at_) return;
  wake_at_ = due;
  hub_.executor().PostAt(due, lifetime_.Guard([this] {
    wake_at_ = Time::max();
    ReleaseIfDue();
  }));
}

void FrameSender::Settle() {
  if (held_at_) EndLiveFrame();
}

void FrameSender::EndLiveFrame() {
  if (std::exchange(held_at_, nullptr)) {
    merged_.Drain(hub_.delivery(), [&](Buffer deltas) { outbox_.Push(std::move(deltas)); });
    FailOversized();
    CountMergedBytes();
    hub_.Wake();  // A barrier may be waiting for this position.
  }
  for (const auto& [id, total] : totals_) {
    if (total.now == total.told) continue;
    outbox_.Push(Notice{.kind = Notice::Kind::kTotal, .id = id, .total = total.now});
  }
  totals_.clear();
  if (spacing_ > Duration::zero()) last_live_frame_ = hub_.executor().Now();
  EndFrame();
}

// Everything else.

void FrameSender::Take(ChangeBatch& batch, std::span<const Hit> hits, const Convoy& source) {
  if (source.IsMergeable() && (IsBackedUp() || catching_up_.contains(&source))) {
    MergeBuffer& merged = catching_up_[&source];
    for (const Hit& hit : hits) merged.Add(batch.changes(), hit);
    hub_.counters().Add(Counter::kMerged, hits.size());
    return CountMergedBytes();
  }
  hub_.delivery().encoder().Encode(batch, hits,
                                   [&](Buffer deltas) { Push(std::move(deltas), &source); });
  if (FailOversized() && !frame_open()) EndFrame();
}

void FrameSender::Push(Buffer deltas, const Convoy* source) {
  const size_t before = outbox_.bytes();
  outbox_.Push(std::move(deltas));
  holding_.Track(bytes());
  if (source == nullptr) uncounted_bytes_ += outbox_.bytes() - before;
  mid_pass_ |= source != nullptr && source == behind_;
  if (!frame_open()) return EndFrame();
  if (receiver_) flush_.Pull();
}

void FrameSender::EndSlice(const Convoy& source) {
  if (catching_up_.contains(&source) && HasRoom()) Drain(source);
}

void FrameSender::EndPass(const Convoy& source) {
  if (&source != behind_ || !mid_pass_) return;
  Drain(source);
  EndFrame();
}

void FrameSender::Drain(const Convoy& source) {
  auto merged = catching_up_.extract(&source);
  if (!merged) return;
  mid_pass_ |= &source == behind_;
  merged.mapped().Drain(hub_.delivery(), [&](Buffer deltas) { Push(std::move(deltas), &source); });
  CountMergedBytes();
  if (FailOversized() && !frame_open()) EndFrame();
}

void FrameSender::Notify(Notice notice) {
  if (notice.kind == Notice::Kind::kError) Hurry();
  if (notice.kind == Notice::Kind::kError || notice.kind == Notice::Kind::kRefused) {
    hub_.counters().CountError(notice.reason);
  }
  outbox_.Push(std::move(notice));
  holding_.Track(bytes());
  if (!frame_open()) EndFrame();
}

void FrameSender::Hurry() {
  if (!held_at_) return;
  last_live_frame_ = Time();
  hub_.executor().Post(lifetime_.Guard([this] { ReleaseIfDue(); }));
}

void FrameSender::Forget(SubscriptionId id) {
  merged_.Forget(id);
  for (auto& [convoy, merged] : catching_up_) merged.Forget(id);
  absl::erase_if(catching_up_, [](const auto& entry) { return entry.second.empty(); });
  totals_.erase(id);
  CountMergedBytes();
}

void FrameSender::SendPosition() {
  if (frame_open() || position() == last_sent_) return;
  if (outbox_.bytes() == 0) outbox_.Push(Buffer());
  EndFrame();
}

void FrameSender::FallBack() {
  outbox_.DropTentative();
  merged_.Clear();
  totals_.clear();
  CountMergedBytes();
  mid_pass_ = true;
  fell_back_ = true;
}

void FrameSender::Follow(const Convoy* convoy) {
  behind_ = convoy;
  held_at_ = nullptr;
  EndFrame();
  SendPosition();
}

void FrameSender::EndFrame() {
  mid_pass_ = false;
  outbox_.EndFrame(position());
  if (!outbox_.CanSend()) return;
  last_sent_ = position();
  if (receiver_) flush_.Pull();
}

// The client.

void FrameSender::Receive(Callback<absl::StatusOr<FrameMessage>> done) {
  receiver_ = std::move(done);
  if (outbox_.CanSend() || closed()) flush_.Pull();
}

void FrameSender::Close(absl::Status cause) {
  closed_ = std::move(cause);
  flush_.Pull();
}

void FrameSender::Flush() {
  if (!receiver_) return;
  if (closed()) return std::exchange(receiver_, nullptr)(closed_);
  if (!outbox_.CanSend()) return;
  const size_t before = outbox_.bytes();
  FrameMessage message = outbox_.Take(hub_.context().tuning.frame_message_bytes);
  uncounted_bytes_ -= std::min(uncounted_bytes_, before - outbox_.bytes());
  fell_back_ &= outbox_.bytes() > 0;
  holding_.Track(bytes());
  if (std::exchange(room_wanted_, false)) hub_.Wake();
  ReleaseIfDue();
  // The last step: the receiver may destroy the session.
  std::exchange(receiver_, nullptr)(std::move(message));
}

}  // namespace livegrid::gateway
