#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>
#include <vector>

#include "common/data/change_record.h"
#include "common/data/deltas.h"
#include "common/query/evaluator.h"
#include "gateway/session/projection.h"

namespace livegrid::gateway {

// A change that concerns a subscription.
struct Hit {
  const Projection* projection = nullptr;
  SubscriptionId subscription{};
  uint32_t row = 0;
  EventKind kind = EventKind::kAdd;
};

// Turns each session's hits on a batch into Deltas. An update that changed none of a subscription's
// columns is no event.
class DeltaEncoder {
 public:
  explicit DeltaEncoder(size_t max_bytes) : max_bytes_(max_bytes) {}

  // Hits will be on rows [first, end) of `changes`, which must stay valid meanwhile.
  void SetBatch(const Changes& changes, uint32_t first, uint32_t end);
  // `hits` are in order of row. Starts a new Deltas whenever one passes `max_bytes`, and returns
  // the number of events.
  size_t Encode(std::span<const Hit> hits, absl::FunctionRef<void(Buffer)> emit);

 private:
  Field& Loaded(Field& field);
  bool AddRow(const Hit& hit);
  void AddCell(Field& field, Presence presence);
  Buffer Finish();

  size_t max_bytes_;
  Evaluator evaluator_;
  const Changes* changes_ = nullptr;
  uint32_t first_ = 0;
  uint32_t end_ = 0;
  uint64_t batch_ = 0;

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
