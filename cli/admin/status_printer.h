#pragma once

#include "cli/output/format.h"
#include "cli/process/output.h"
#include "common/api/admin.h"

namespace livegrid::cli {

// As one JSON object, as a summary and tables, or as CSV of the partitions.
void PrintStatus(const GridStatus& status, Format format, Output& output);

// Whether it is that of `serve`.
bool IsStandalone(const GridStatus& status);

}  // namespace livegrid::cli
