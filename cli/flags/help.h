#pragma once

#include <string>

#include "cli/flags/command.h"

namespace livegrid::cli {

std::string ProgramHelp(const Commands& commands);
std::string CommandHelp(const Command::Help& help, const FlagSet& flags);

}  // namespace livegrid::cli
