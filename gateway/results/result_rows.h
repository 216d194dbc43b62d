#pragma once

#include <vector>

#include "gateway/delivery/delivery.h"
#include "gateway/results/result_reader.h"

namespace livegrid::gateway {

// The same event for a reader on each of `rows` rows.
std::vector<Hit> HitsOnAll(const ResultReader& reader, size_t rows, EventKind kind);

// Queues rows of a result for one reader, as adds.
void SendRows(const ResultReader& reader, const Changes& rows, Delivery& delivery);

}  // namespace livegrid::gateway
