#pragma once

#include "cli/bench/testbed.h"

namespace livegrid::cli::bench {

// kDataLoss unless the server's table is exactly the generator's. The rows are compared as they
// arrive, so a table of any size takes a bit a row.
absl::Status CheckTable(Testbed& testbed);

}  // namespace livegrid::cli::bench
