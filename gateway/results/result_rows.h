#pragma once

#include <vector>

#include "gateway/results/reader.h"
#include "gateway/session/delivery.h"

namespace livegrid::gateway {

// The same event for a reader on each of `rows` rows.
std::vector<Hit> HitsOnAll(const Reader& reader, size_t rows, EventKind kind);

// Queues rows of a result for one reader, as adds.
void SendRows(const Reader& reader, const Changes& rows, Delivery& delivery);

}  // namespace livegrid::gateway
