// Where a flag's value comes from: the command line, else LIVEGRID_<FLAG>, else the --config file
// (the command's section, else the top level), else its default.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cli/flags/flag_set.h"
#include "common/base/status.h"

namespace livegrid::cli {

using FlagsByCommand = std::map<std::string, FlagSet, std::less<>>;

struct FlagSources {
  std::map<std::string, std::vector<std::string>> command_line;  // By flag name.
  std::vector<std::string> environment;                          // NAME=value.
};

// `; did you mean "NAME"?` if one of `names` is close to `typed`, and else nothing.
std::string Suggest(std::string_view typed, const std::vector<std::string_view>& names);

// Sets the variables bound to the flags of `command`. One file may serve all commands, so a key at
// its top level is unknown only if none of them has it.
absl::Status SetFlags(std::string_view command, const FlagsByCommand& all,
                      const FlagSources& sources);

}  // namespace livegrid::cli
