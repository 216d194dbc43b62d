#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "cli/output/format.h"
#include "cli/process/output.h"
#include "client/cpp/adapters/client.h"
#include "client/cpp/caller.h"
#include "common/query/sql.h"

namespace livegrid::cli {

struct StatementOutcome {
  bool returns_rows = false;
  uint64_t rows = 0;  // Returned, or else written.
};

// Runs statements one at a time and prints their rows. A query streams, so its result may be of any
// size. The client's loop must not be running.
class StatementRunner {
 public:
  // A statement is abandoned, with an error, once `interrupted` holds.
  StatementRunner(
      client::Client& client, Format format, Output& output, std::vector<Value> parameters,
      std::function<bool()> interrupted = [] { return false; });

  absl::StatusOr<StatementOutcome> Run(const ScriptStatement& statement);

 private:
  absl::StatusOr<StatementOutcome> RunQuery(std::string_view query);
  absl::StatusOr<StatementOutcome> RunCall(std::string_view statement);

  client::Client& client_;
  Format format_;
  Output& output_;
  std::vector<Value> parameters_;
  std::function<bool()> interrupted_;
  std::optional<client::Caller> caller_;
};

}  // namespace livegrid::cli
