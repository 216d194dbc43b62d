#pragma once

#include <memory>
#include <optional>

#include "cli/flags/flag_set.h"
#include "cli/output/format.h"
#include "cli/process/output.h"
#include "client/cpp/adapters/client.h"

namespace livegrid::cli {

// What every client command takes.
struct ClientFlags {
  void Declare(FlagSet& flags, std::string format_help =
                                   "of the output (default: table on a terminal, otherwise jsonl)");

  Format FormatFor(const Output& output) const {
    return format.value_or(output.is_terminal() ? Format::kTable : Format::kJsonl);
  }

  client::ClientOptions options;
  std::optional<Format> format;
};

// Reports an error of Client::Connect, and returns the exit status.
int FailToConnect(std::string_view command, const absl::Status& error);

}  // namespace livegrid::cli
