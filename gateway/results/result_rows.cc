#include "gateway/results/result_rows.h"

#include "gateway/session/subscription_set.h"

namespace livegrid::gateway {

std::vector<Hit> HitsOnAll(const ResultReader& reader, size_t rows, EventKind kind) {
  std::vector<Hit> hits(rows);
  for (uint32_t row = 0; row < rows; ++row) {
    hits[row] = {reader.subscription.projection.get(), reader.subscription.id, row, kind};
  }
  return hits;
}

void SendRows(const ResultReader& reader, const Changes& rows, Delivery& delivery) {
  delivery.Encode(rows, HitsOnAll(reader, rows.kinds.size(), EventKind::kAdd),
                  [&](Buffer deltas) { reader.owner.sender().Push(std::move(deltas), nullptr); });
}

}  // namespace livegrid::gateway
