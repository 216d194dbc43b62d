#pragma once

#include "cli/output/format.h"
#include "cli/process/output.h"
#include "common/api/gateway_api.h"

namespace livegrid::cli {

// As one JSON object, as a summary and three tables, or as CSV of the partitions.
void PrintStatus(const GridStatus& status, Format format, Output& output);

}  // namespace livegrid::cli
