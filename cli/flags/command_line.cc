// The only file that includes CLI11, which splits the arguments. Types and sources are ours.
#include "cli/flags/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "cli/flags/flag_sources.h"
#include "cli/flags/help.h"
#include "cli/process/exit.h"
#include "cli/process/output.h"

namespace livegrid::cli {
namespace {

void AddFlag(const Flag& flag, CLI::App& app) {
  CLI::Option* option = nullptr;
  switch (flag.shape) {
    case Flag::Shape::kPositional:
      app.add_option(flag.name);
      return;
    case Flag::Shape::kSwitch:
      option = app.add_flag("--" + flag.name);
      break;
    case Flag::Shape::kValue:
    case Flag::Shape::kList:
      option = app.add_option("--" + flag.name);
      break;
  }
  option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

absl::Status UnknownFlag(std::string_view word, const FlagSet& flags) {
  word = word.substr(0, word.find('='));  // Its value may be a secret.
  std::vector<std::string> spellings = {"--config", "--help"};
  for (const Flag& flag : flags.flags()) {
    if (flag.shape != Flag::Shape::kPositional) spellings.push_back("--" + flag.name);
  }
  return InvalidArgument("unknown flag {}{}", Excerpt(word),
                         Suggest(word, {spellings.begin(), spellings.end()}));
}

absl::Status RefuseExtras(const std::vector<std::string>& extras, const FlagSet& flags) {
  for (const std::string& extra : extras) {
    if (extra == "--") continue;
    if (extra.starts_with('-')) return UnknownFlag(extra, flags);
    return InvalidArgument(
        "unexpected argument \"{}\"; quote text that has spaces, and write --flag=false",
        Excerpt(extra));
  }
  return absl::OkStatus();
}

// CLI11 would take the argument after `--flag=` for its value.
std::vector<std::string> SpellOutEmptyValues(const FlagSet& flags, std::vector<std::string> words) {
  const auto takes_value = [&](std::string_view word) {
    if (!word.starts_with("--")) return false;
    const Flag* flag = flags.Find(word.substr(2));
    return word == "--config" || (flag != nullptr && flag->shape != Flag::Shape::kSwitch);
  };
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    if (word->ends_with('=') && takes_value(std::string_view(*word).substr(0, word->size() - 1))) {
      word->pop_back();
      word = words.emplace(word + 1);
    } else if (takes_value(*word) && word + 1 != words.end()) {
      ++word;
    }
  }
  return words;
}

// The values given for each flag, and for "help" and "config".
absl::Status SplitArguments(const FlagSet& flags, std::vector<std::string> arguments,
                            FlagSources& sources) {
  arguments = SpellOutEmptyValues(flags, std::move(arguments));
  std::ranges::reverse(arguments);  // CLI11 takes them from the back.
  try {
    CLI::App app;
    app.set_help_flag();
    app.allow_extras();
    app.add_flag("-h,--help");
    AddFlag({.name = "config"}, app);
    for (const Flag& flag : flags.flags()) AddFlag(flag, app);
    app.parse(arguments);
    for (const CLI::Option* option : app.parse_order()) {
      sources.command_line[option->get_single_name()] = option->results();
    }
    return RefuseExtras(app.remaining(), flags);
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string_view message = error.what();
    return InvalidArgument("{} needs a value", Excerpt(message.substr(0, message.find(':'))));
  } catch (const CLI::Error& error) {
    return InvalidArgument("{}", Excerpt(error.what()));
  }
}

int Print(std::string_view text) {
  Output output;
  output.buffer() = text;
  return Finish(output.Flush());
}

int Run(Command& command, const FlagsByCommand& all, std::vector<std::string> arguments,
        const Invocation& invocation) {
  const std::string_view name = command.help().name;
  const FlagSet& flags = all.find(name)->second;
  FlagSources sources{.environment = invocation.environment};
  absl::Status status = SplitArguments(flags, std::move(arguments), sources);
  if (sources.command_line.contains("help")) return Print(CommandHelp(command.help(), flags));
  if (status.ok()) status = SetFlags(name, all, sources);
  return status.ok() ? command.Run() : FailUsage(name, Message(status));
}

}  // namespace

int RunCommandLine(const Commands& commands, const Invocation& invocation,
                   std::string_view version) {
  std::vector<std::string> arguments = invocation.arguments;
  if (arguments.empty()) {
    PrintToStderr(ProgramHelp(commands));
    return kExitUsage;
  }
  if (arguments[0] == "--version") return Print(fmt::format("livegrid {}\n", version));
  if (arguments[0] == "help" || arguments[0] == "--help" || arguments[0] == "-h") {
    if (arguments.size() == 1) return Print(ProgramHelp(commands));
    arguments = {arguments[1], "--help"};
  }

  FlagsByCommand all;
  for (const auto& command : commands) command->Declare(all[std::string(command->help().name)]);

  // Flags may stand before the command's name too.
  const auto name = arguments[0].starts_with('-')
                        ? std::ranges::find_if(arguments, [&](auto& a) { return all.contains(a); })
                        : arguments.begin();
  if (name == arguments.end()) return FailUsage("", "no command is given");
  std::vector<std::string_view> names;
  for (const auto& command : commands) {
    if (names.emplace_back(command->help().name) != *name) continue;
    arguments.erase(name);
    return Run(*command, all, std::move(arguments), invocation);
  }
  return FailUsage("",
                   fmt::format("unknown command \"{}\"{}", Excerpt(*name), Suggest(*name, names)));
}

}  // namespace livegrid::cli
