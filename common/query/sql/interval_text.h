// Lengths of time to and from text, for INTERVAL and TTL.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "common/base/status.h"

namespace livegrid::sql {

// Amounts with their units, or a sign and one of them: "1h30m", "1.5 days", "-2 hours".
absl::StatusOr<std::chrono::nanoseconds> ParseInterval(std::string_view text);

// Whether `text` is only a number.
bool LacksUnit(std::string_view text);

// As "1h30m". `interval` is above zero.
std::string IntervalText(std::chrono::nanoseconds interval);

}  // namespace livegrid::sql
