#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/flags/command.h"

namespace livegrid::cli {

struct Invocation {
  std::vector<std::string> arguments;    // Without the program's name.
  std::vector<std::string> environment;  // NAME=value.
};

// Picks the command, sets its flags and runs it, or prints help, the version or a usage error.
// Returns the exit status.
int RunCommandLine(const Commands& commands, const Invocation& invocation,
                   std::string_view version);

}  // namespace livegrid::cli
