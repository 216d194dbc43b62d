// Timestamps to and from RFC 3339.
#pragma once

#include <string>
#include <string_view>

#include "common/base/status.h"
#include "common/data/value.h"

namespace livegrid {

// A date, then optionally `T` or a space, hours and minutes, seconds, a fraction and a zone.
absl::StatusOr<Timestamp> ParseTimestamp(std::string_view text);

// In UTC, with 0, 3, 6 or 9 digits of fraction.
void AppendTimestamp(Timestamp time, std::string& out);

}  // namespace livegrid
