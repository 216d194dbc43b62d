#include "cli/processor/settings_flag.h"

#include <string_view>

namespace livegrid::cli {

void SettingsFlag::Declare(FlagSet& flags) {
  flags.Repeated("set", "KEY=VALUE",
                 "a setting for every plugin, or PLUGIN.KEY=VALUE for one; may be repeated",
                 [this](std::string_view text) -> absl::Status {
                   const size_t sign = text.find('=');
                   if (sign == 0 || sign == std::string_view::npos) {
                     return InvalidArgument("\"{}\" is not KEY=VALUE", Excerpt(text));
                   }
                   given_[std::string(text.substr(0, sign))] = text.substr(sign + 1);
                   return absl::OkStatus();
                 });
}

absl::StatusOr<processor::Settings> SettingsFlag::GiveTo(const Plugin& plugin) {
  const std::string prefix = plugin.name + ".";
  processor::Settings settings = given_;
  for (const auto& [key, value] : given_) {
    if (key.starts_with(prefix)) settings[key.substr(prefix.size())] = value;
  }
  LG_ASSIGN_OR_RETURN(const processor::Settings read, processor::SettingsReadBy(plugin, settings));

  std::string keys;
  for (const auto& [key, value] : read) {
    readable_.insert({key, prefix + key});
    keys += (keys.empty() ? "" : ", ") + Excerpt(key);
  }
  known_ += fmt::format("; {} reads {}", Excerpt(plugin.name), keys.empty() ? "none" : keys);
  return settings;
}

absl::Status SettingsFlag::CheckAllRead() const {
  for (const auto& [key, value] : given_) {
    if (readable_.contains(key)) continue;
    return InvalidArgument("--set: there is no setting \"{}\"{}", Excerpt(key),
                           known_.empty() ? "; no plugin here reads any" : known_);
  }
  return absl::OkStatus();
}

}  // namespace livegrid::cli
