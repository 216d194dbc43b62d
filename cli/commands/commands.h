// The commands that read and write rows.
#pragma once

#include <memory>

#include "cli/flags/command.h"

namespace livegrid::cli {

std::unique_ptr<Command> MakeSqlCommand();
std::unique_ptr<Command> MakeSubscribeCommand();
std::unique_ptr<Command> MakeLoadCommand();

}  // namespace livegrid::cli
