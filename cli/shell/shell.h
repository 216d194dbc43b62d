#pragma once

#include <string>
#include <vector>

#include "cli/output/format.h"
#include "cli/process/output.h"
#include "cli/shell/shell_signals.h"
#include "client/cpp/adapters/client.h"

namespace livegrid::cli {

struct ShellOptions {
  Format format = Format::kTable;
  std::vector<Value> parameters;
  std::string history_path;  // Empty for none.
};

// Runs what is typed at the terminal on standard input, until the user leaves or the output fails.
// The process must have called LineEditor::PrepareProcess.
absl::Status RunShell(client::Client& client, ShellSignals& signals, Output& output,
                      const ShellOptions& options);

}  // namespace livegrid::cli
