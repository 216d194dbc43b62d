#pragma once

#include <cstdint>

#include "cli/output/format.h"
#include "cli/process/output.h"
#include "client/cpp/adapters/client.h"
#include "common/query/sql.h"

namespace livegrid::cli {

struct StatementOutcome {
  bool returns_rows = false;
  uint64_t rows = 0;  // Returned, or else written.
};

// Runs one statement and prints its rows, if it has any. A query streams, so its result may be of
// any size. The client's loop must not be running.
absl::StatusOr<StatementOutcome> RunStatement(client::Client& client,
                                              const ScriptStatement& statement, Format format,
                                              Output& output);

}  // namespace livegrid::cli
