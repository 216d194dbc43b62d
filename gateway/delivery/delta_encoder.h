#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/base/counters.h"
#include "common/base/recycler.h"
#include "common/data/deltas.h"
#include "gateway/delivery/change_batch.h"

namespace livegrid::gateway {

// Turns a session's hits on a batch into Deltas. An update that changed none of a subscription's
// columns is no event.
//
// It first notes only which rows each projection needs, and then copies the cells a field at a
// time.
class DeltaEncoder {
 public:
  using Emit = absl::FunctionRef<void(Buffer)>;

  DeltaEncoder(size_t max_bytes, Counters& counters) : max_bytes_(max_bytes), counters_(counters) {}

  // `hits` are in order of row. Starts a new Deltas whenever one may have passed `max_bytes`.
  void Encode(ChangeBatch& batch, std::span<const Hit> hits, Emit emit);
  // Until the next call, whoever encodes this very span gets the same buffers.
  void Share(std::span<const Hit> hits);
  // The subscriptions that have had a row too large for any message, and no event since.
  std::vector<SubscriptionId> TakeOversized() { return std::exchange(oversized_, {}); }

 private:
  // What an event carries beside its key.
  enum Cells : uint8_t { kAll, kChanged, kNone };
  struct Mark {
    uint32_t row = 0;   // In the Deltas.
    uint8_t cells = 0;  // A bit for each Cells that some event needs.
  };
  // One projection's part in the Deltas being built.
  struct Use {
    const Projection* projection = nullptr;
    std::vector<Field*> touched;  // The columns that may have changed.
    bool has_long_text = false;
    std::array<size_t, 3> usual_bytes{};  // Of a row without long text, by Cells.
    std::vector<Mark> marks;

    uint32_t row = 0;  // The last that it was hit on, in the batch.
    bool row_changed = false;
    bool row_marked = false;
  };

  // Returns the number of events.
  size_t EncodeAfresh(ChangeBatch& batch, std::span<const Hit> hits, Emit emit);
  bool Fits(ChangeBatch& batch, const Hit& hit);
  Use& StartUse(ChangeBatch& batch, const Projection& projection);
  size_t CountLongText(const Use& use, Cells cells);
  bool MarkRow(Use& use, const Hit& hit);
  std::span<const uint32_t> RowsNeeding(const Use& use, unsigned cells);
  std::span<Presence> PresenceOf(Field& field);
  void MarkCells(const Use& use);
  void CopyCells();
  Buffer Write(const Deltas::Events& events);
  Buffer Finish(size_t events);

  size_t max_bytes_;
  Counters& counters_;
  std::vector<SubscriptionId> oversized_;
  Recycler<std::string, 16> small_buffers_;

  std::span<const Hit> shared_hits_;
  std::vector<Buffer> shared_;
  size_t shared_events_ = 0;

  // The Deltas being built.
  std::vector<uint32_t> rows_;  // In the batch.
  uint64_t row_serial_ = 0;     // Of the last of them.
  size_t bytes_ = 0;            // These two are never too low.
  size_t field_count_ = 0;
  std::vector<Use> uses_;
  size_t use_count_ = 0;  // The later ones only keep their memory.
  std::vector<Field*> fields_;
  std::vector<Deltas::Field> encoded_fields_;
  std::vector<SubscriptionId> subscriptions_;
  std::vector<uint32_t> event_rows_;
  std::vector<EventKind> kinds_;
  std::vector<uint32_t> picked_;
};

}  // namespace livegrid::gateway
