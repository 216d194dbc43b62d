#include "cli/flags/help.h"

#include <algorithm>

namespace livegrid::cli {
namespace {

constexpr size_t kPageWidth = 100;
constexpr size_t kFlagColumn = 30;
constexpr size_t kCommandColumn = 14;

// `term`, then `text` wrapped in a column of its own.
void AppendEntry(std::string_view term, std::string_view text, size_t column, std::string& out) {
  out += fmt::format("  {}", term);
  size_t used = 2 + term.size();
  bool line_empty = true;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    if (line_empty ? used + 2 > column : used + 1 + word.size() > kPageWidth) {
      out += '\n';
      used = 0;
    }
    const size_t gap = used < column ? column - used : 1;
    out.append(gap, ' ').append(word);
    used += gap + word.size();
    line_empty = false;
  }
  out += '\n';
}

std::string Spelling(const Flag& flag) {
  if (flag.shape == Flag::Shape::kPositional) return flag.name;
  if (flag.shape != Flag::Shape::kSwitch) return "--" + flag.name + " " + flag.value_name;
  return "--" + flag.name + (flag.default_text.empty() ? "" : "[=false]");
}

}  // namespace

std::string ProgramHelp(const Commands& commands) {
  std::string out =
      "Livegrid keeps the latest value of every row, and keeps the results of queries live.\n\n"
      "Usage: livegrid COMMAND [FLAGS]\n\nCommands:\n";
  for (const auto& command : commands) {
    AppendEntry(command->help().name, command->help().summary, kCommandColumn, out);
  }
  return out +
         "\n`livegrid COMMAND --help` lists a command's flags; `livegrid --version` prints the "
         "version.\n";
}

std::string CommandHelp(const Command::Help& help, const FlagSet& flags) {
  std::string usage = fmt::format("Usage: livegrid {} [FLAGS]", help.name);
  std::string arguments;
  std::string options;
  for (const Flag& flag : flags.flags()) {
    const bool positional = flag.shape == Flag::Shape::kPositional;
    if (positional) usage += flag.required ? " " + flag.name : " [" + flag.name + "]";
    std::string text = flag.help;
    if (flag.required && !positional) text += " (required)";
    if (!flag.default_text.empty()) text += fmt::format(" (default: {})", flag.default_text);
    AppendEntry(Spelling(flag), text, kFlagColumn, positional ? arguments : options);
  }
  AppendEntry("--config FILE", "a YAML file with flag names as keys", kFlagColumn, options);
  AppendEntry("-h, --help", "print this text", kFlagColumn, options);

  std::string out = fmt::format("{}.\n\n{}\n\n", help.summary, usage);
  if (!arguments.empty()) out += fmt::format("Arguments:\n{}\n", arguments);
  out += fmt::format("Flags (each may also be set as LIVEGRID_<FLAG>):\n{}", options);
  if (!help.examples.empty()) out += fmt::format("\nExamples:\n{}\n", help.examples);
  return out;
}

}  // namespace livegrid::cli
