#pragma once

#include <memory>

#include "cli/load/record_reader.h"

namespace livegrid::cli {

// JSON Lines: an object a line. Numbers keep their digits, the members of a nested object are
// named outer_inner, and an array stays JSON text.
std::unique_ptr<RecordReader> MakeJsonReader();

}  // namespace livegrid::cli
