#include "cli/flags/flag_sources.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "cli/flags/config_file.h"
#include "common/query/sql/near_miss.h"

namespace livegrid::cli {
namespace {

struct Setting {
  std::string origin;  // For errors.
  std::vector<std::string> values;
};

struct Config {
  std::string path;
  std::vector<ConfigEntry> entries;

  std::string Place(const ConfigEntry& entry) const {
    return fmt::format("{}, line {}", Excerpt(path), entry.line);
  }
};

std::optional<Setting> FromCommandLine(const Flag& flag, const FlagSources& sources) {
  const auto found = sources.command_line.find(flag.name);
  if (found == sources.command_line.end()) return std::nullopt;
  Setting setting{"--" + flag.name, found->second};
  // The last one wins, so that a script can override an alias.
  if (flag.shape != Flag::Shape::kList) setting.values = {found->second.back()};
  return setting;
}

// An empty variable counts as unset.
std::optional<Setting> FromEnvironment(const Flag& flag, const FlagSources& sources) {
  std::string variable = "LIVEGRID_" + absl::AsciiStrToUpper(flag.name);
  std::ranges::replace(variable, '-', '_');
  const std::string prefix = variable + "=";
  for (const std::string& entry : sources.environment) {
    if (entry.starts_with(prefix) && entry != prefix) {
      return Setting{variable, {entry.substr(prefix.size())}};
    }
  }
  return std::nullopt;
}

std::optional<Setting> FromConfig(const Flag& flag, std::string_view command,
                                  const Config& config) {
  for (const std::string_view section : {command, std::string_view()}) {
    for (const ConfigEntry& entry : config.entries) {
      if (entry.section == section && entry.key == flag.name) {
        return Setting{config.Place(entry) + ": " + flag.name, entry.values};
      }
    }
  }
  return std::nullopt;
}

absl::Status CheckNames(const ConfigEntry& entry, const FlagsByCommand& all) {
  if (!entry.section.empty() && !all.contains(entry.section)) {
    return InvalidArgument("section \"{}\" is not the name of a command", Excerpt(entry.section));
  }
  std::vector<std::string_view> known;
  for (const auto& [command, flags] : all) {
    if (!entry.section.empty() && entry.section != command) continue;
    for (const Flag& flag : flags.flags()) {
      if (flag.shape != Flag::Shape::kPositional) known.push_back(flag.name);
    }
  }
  if (std::ranges::count(known, entry.key) != 0) return absl::OkStatus();
  return InvalidArgument("unknown key \"{}\"{}{}", Excerpt(entry.key),
                         entry.section.empty() ? "" : " for " + entry.section,
                         Suggest(entry.key, known));
}

absl::StatusOr<Config> LoadConfig(const FlagsByCommand& all, const FlagSources& sources) {
  const Flag flag{.name = "config"};
  std::optional<Setting> path = FromCommandLine(flag, sources);
  if (!path) path = FromEnvironment(flag, sources);
  if (!path) return Config();
  Config config{.path = path->values.back()};
  LG_ASSIGN_OR_RETURN(config.entries, ReadConfigFile(config.path));
  for (const ConfigEntry& entry : config.entries) {
    LG_RETURN_IF_ERROR(WithContext(config.Place(entry), CheckNames(entry, all)));
  }
  return config;
}

absl::Status Apply(const Flag& flag, const Setting& setting) {
  if (flag.shape != Flag::Shape::kList && setting.values.size() != 1) {
    return InvalidArgument("takes one value, not a list");
  }
  for (const std::string& value : setting.values) LG_RETURN_IF_ERROR(flag.set(value));
  return absl::OkStatus();
}

}  // namespace

std::string Suggest(std::string_view typed, const std::vector<std::string_view>& names) {
  sql::NearMiss near(typed);
  for (const std::string_view name : names) near.Consider(name);
  const std::string hint = near.Hint();
  return hint.empty() ? "" : "; " + hint;
}

absl::Status SetFlags(std::string_view command, const FlagsByCommand& all,
                      const FlagSources& sources) {
  LG_ASSIGN_OR_RETURN(const Config config, LoadConfig(all, sources));
  std::vector<std::string> missing;
  for (const Flag& flag : all.find(command)->second.flags()) {
    const bool positional = flag.shape == Flag::Shape::kPositional;
    std::optional<Setting> setting = FromCommandLine(flag, sources);
    if (setting && flag.typed != nullptr) *flag.typed = true;
    if (!setting && !positional) setting = FromEnvironment(flag, sources);
    if (!setting && !positional) setting = FromConfig(flag, command, config);
    if (setting) {
      LG_RETURN_IF_ERROR(WithContext(setting->origin, Apply(flag, *setting)));
    } else if (flag.required) {
      missing.push_back(positional ? flag.name : "--" + flag.name);
    }
  }
  if (missing.empty()) return absl::OkStatus();
  return InvalidArgument("{} needs {}", command, fmt::join(missing, ", "));
}

}  // namespace livegrid::cli
