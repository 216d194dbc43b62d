#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/flags/flag_set.h"
#include "cli/load/field_map.h"
#include "cli/load/pacer.h"
#include "cli/load/read_options.h"
#include "cli/load/spelling.h"

namespace livegrid::cli {

// What the user asks of a load.
struct LoadRequest {
  std::string table;
  bool create = false;
  std::vector<std::string> key;
  ReadOptions reading;
  std::optional<Totals> totals;  // The default depends on the input.
  SpellingOptions spelling;
  EncodeOptions encoding;
  Pace pace;
};

void DeclareLoadFlags(FlagSet& flags, LoadRequest& request);
// An error is wrong usage.
absl::Status CheckLoadFlags(const LoadRequest& request);

}  // namespace livegrid::cli
