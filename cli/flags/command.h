#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "cli/flags/flag_set.h"

namespace livegrid::cli {

// One command of the program. It binds its flags to its own members, and Run finds them set.
class Command {
 public:
  struct Help {
    std::string_view name;
    std::string_view summary;   // One line, for the list of commands.
    std::string_view examples;  // Ends the command's own --help.
  };

  virtual ~Command() = default;

  virtual Help help() const = 0;
  virtual void Declare(FlagSet& flags) = 0;
  // Returns the exit status; see cli/process/exit.h.
  virtual int Run() = 0;
};

using Commands = std::vector<std::unique_ptr<Command>>;

}  // namespace livegrid::cli
