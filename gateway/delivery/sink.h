#pragma once

#include <cstdint>
#include <span>

#include "common/base/executor.h"
#include "common/base/status.h"
#include "gateway/delivery/change_batch.h"

namespace livegrid::gateway {

class Convoy;
struct Subscription;

// What some work has cost a subscription.
struct Cost {
  Duration time{};
  uint32_t faults = 0;
  bool live = false;  // Whether it held up the live feed.
};

// What subscriptions belong to: a client's session, or a shared result.
class Sink {
 public:
  virtual ~Sink() = default;

  // Sinks with one serial keep the same pace.
  virtual uint64_t serial() const = 0;
  // Whether a convoy may give it more.
  virtual bool HasRoom() const = 0;
  // Whether it can take more from the log without room, by merging it.
  virtual bool CanMerge() const = 0;
  // The error for a sink that cannot keep up with the others on its convoy; otherwise OK.
  virtual absl::Status CheckPace() const = 0;
  // Whether it has had its share of the CPU for now, and so has no room.
  virtual bool IsPaused() const = 0;
  // Whether it is reading the log, so that nothing of its can join the live feed for now.
  virtual bool IsBehind() const = 0;

  // `hits` are in order of row. `source` is null for the live feed. No subscription ends in here.
  virtual void Take(ChangeBatch& batch, std::span<const Hit> hits, const Convoy* source) = 0;
  // No subscription ends in here either.
  virtual void Charge(Subscription& subscription, const Cost& cost) = 0;
  // Between two slices of the log.
  virtual void EndSlice(const Convoy& source) = 0;
  virtual void EndPass(const Convoy& source) = 0;

  // The live feed is between passes for these two. The subscription's convoy has reached it, or
  // is about to take the subscription from it.
  virtual void Join(Subscription& subscription) = 0;
  virtual void Leave(Subscription& subscription) = 0;
  // It has missed something, and has to start again.
  virtual void Restart(Subscription& subscription, const absl::Status& cause) = 0;
  // It has ended: with an error, or with OK after the snapshot if it is `once`.
  virtual void End(Subscription& subscription, const absl::Status& cause) = 0;

  // Scratch space for Delivery.
  uint32_t& delivery_share() { return delivery_share_; }

 private:
  uint32_t delivery_share_ = 0;
};

}  // namespace livegrid::gateway
