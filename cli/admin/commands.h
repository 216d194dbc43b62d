// The commands with which an operator looks at a grid and changes its nodes.
#pragma once

#include <memory>

#include "cli/flags/command.h"

namespace livegrid::cli {

std::unique_ptr<Command> MakeStatusCommand();
std::unique_ptr<Command> MakeDrainCommand();
std::unique_ptr<Command> MakeUndrainCommand();
std::unique_ptr<Command> MakeForgetCommand();
std::unique_ptr<Command> MakeRecoverCommand();

}  // namespace livegrid::cli
