// The values of $1, $2, ... on their way to a gateway.
#pragma once

#include <span>
#include <string_view>

#include "common/base/status.h"
#include "common/data/value.h"

namespace livegrid {

// A DECIMAL whose scale is the number of digits after the point.
absl::StatusOr<Value> ParseDecimalAsWritten(std::string_view text);

// Whether each value keeps the invariants of Value, and there are not too many.
absl::Status CheckParameters(std::span<const Value> parameters);

// The same, and whether SQL text and its parameters fit a message. Sent unchecked, they could end
// a whole session. `what` is the text's name in the error: "query".
absl::Status CheckStatement(std::string_view what, std::string_view text,
                            std::span<const Value> parameters);

}  // namespace livegrid
