#pragma once

#include <string_view>
#include <vector>

#include "cli/flags/flag_set.h"
#include "common/data/value.h"

namespace livegrid::cli {

// A number, true, false and null are what they are in SQL, as is text in single quotes. Anything
// else is text as it stands.
absl::StatusOr<Value> ParseParameter(std::string_view text);

// --param, once for each of $1, $2, ...
void DeclareParameters(FlagSet& flags, std::vector<Value>& parameters);

}  // namespace livegrid::cli
