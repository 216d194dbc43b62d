#pragma once

#include <cstddef>

#include "client/cpp/adapters/client.h"

namespace livegrid::cli {

// Asks each of the client's `servers` at most once, where Client::GetStatus would wait out an
// outage. If none can say, the error is kUnavailable with their causes.
absl::StatusOr<GridStatus> ProbeStatus(client::Client& client, size_t servers);

// Whether the grid has a view and no processor that keeps it current. False if it does not say so
// within a second.
bool HasUnattendedViews(client::Client& client);

}  // namespace livegrid::cli
