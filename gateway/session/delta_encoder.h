#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>
#include <vector>

#include "common/base/counters.h"
#include "common/data/deltas.h"
#include "gateway/session/batch.h"

namespace livegrid::gateway {

// Turns a session's hits on a batch into Deltas. An update that changed none of a subscription's
// columns is no event.
class DeltaEncoder {
 public:
  using Emit = absl::FunctionRef<void(Buffer)>;

  DeltaEncoder(size_t max_bytes, Counters& counters) : max_bytes_(max_bytes), counters_(counters) {}

  // `hits` are in order of row. Starts a new Deltas whenever one passes `max_bytes`.
  void Encode(Batch& batch, std::span<const Hit> hits, Emit emit);
  // The subscriptions that have had a row too large for any message, and no event since.
  std::vector<SubscriptionId> TakeOversized() { return std::exchange(oversized_, {}); }

 private:
  bool Fits(Batch& batch, const Hit& hit);
  bool AddRow(Batch& batch, const Hit& hit);
  void AddCell(Field& field, Presence presence);
  Buffer Finish();

  size_t max_bytes_;
  Counters& counters_;
  std::vector<SubscriptionId> oversized_;

  // The Deltas being built.
  uint32_t rows_ = 0;
  uint32_t last_row_ = 0;
  size_t bytes_ = 0;
  std::vector<Field*> fields_;
  std::vector<Deltas::Field> encoded_fields_;
  std::vector<SubscriptionId> subscriptions_;
  std::vector<uint32_t> event_rows_;
  std::vector<EventKind> kinds_;
};

}  // namespace livegrid::gateway
