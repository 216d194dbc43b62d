#pragma once

#include <cstdint>

#include "common/base/status.h"
#include "common/data/delta_frame.h"
#include "common/data/row_event.h"

namespace livegrid::client {

// Hears what happens to one subscription, on its session's executor. While a call blocks, the
// session reads nothing more: that is the flow control.
class Subscriber {
 public:
  virtual ~Subscriber() = default;

  // Before the first row, and after a reset if the layout no longer has the same shape.
  virtual void OnStarted(const ResultLayout& /*layout*/) {}
  // `event` is valid during the call only.
  virtual void OnRow(const RowEvent& event) = 0;
  // A hint that OnRow will probably have this event soon, so that the cache misses of many events
  // can overlap. It comes with `step` 0, and a little later with 1.
  virtual void Prefetch(const RowEvent& /*event*/, int /*step*/) const {}
  // Of a window: how many rows there would be without LIMIT and OFFSET. Comes before each OnLive,
  // and whenever the number changes.
  virtual void OnTotal(uint64_t /*rows*/) {}
  // The copy is current. This ends a `once` query.
  virtual void OnLive() {}
  // Keep the copy, but it may be behind until the next OnLive.
  virtual void OnStale(const absl::Status& /*reason*/) {}
  // Drop the copy. A snapshot and OnLive follow.
  virtual void OnReset(const absl::Status& reason) = 0;
  // The subscription has ended.
  virtual void OnError(const absl::Status& reason) = 0;
};

}  // namespace livegrid::client
