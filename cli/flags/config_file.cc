#include "cli/flags/config_file.h"

#include <yaml-cpp/yaml.h>

#include <set>

#include "cli/process/input.h"
#include "common/base/limits.h"

namespace livegrid::cli {
namespace {

absl::StatusOr<ConfigEntry> ReadEntry(ConfigEntry entry, const YAML::Node& value) {
  if (value.IsScalar()) {
    entry.values.push_back(value.Scalar());
    return entry;
  }
  if (!value.IsSequence()) {
    return InvalidArgument("line {}: \"{}\" needs a value or a list", entry.line,
                           Excerpt(entry.key));
  }
  for (const YAML::Node& item : value) {
    if (!item.IsScalar()) {
      return InvalidArgument("line {}: the items of \"{}\" must be plain values", entry.line,
                             Excerpt(entry.key));
    }
    entry.values.push_back(item.Scalar());
  }
  return entry;
}

// NOLINTNEXTLINE(misc-no-recursion): sections do not nest.
absl::Status ReadMap(const YAML::Node& map, const std::string& section,
                     std::vector<ConfigEntry>& entries) {
  std::set<std::string> seen;
  for (const auto& pair : map) {
    const ConfigEntry entry{
        .section = section, .key = pair.first.Scalar(), .line = pair.first.Mark().line + 1};
    if (!seen.insert(entry.key).second) {
      return InvalidArgument("line {}: \"{}\" is given twice", entry.line, Excerpt(entry.key));
    }
    if (pair.second.IsMap() && section.empty() && !entry.key.empty()) {
      LG_RETURN_IF_ERROR(ReadMap(pair.second, entry.key, entries));
    } else {
      LG_ASSIGN_OR_RETURN(entries.emplace_back(), ReadEntry(entry, pair.second));
    }
  }
  return absl::OkStatus();
}

absl::Status Parse(const std::string& text, std::vector<ConfigEntry>& entries) {
  try {
    const YAML::Node root = YAML::Load(text);
    if (root.IsNull()) return absl::OkStatus();
    if (!root.IsMap()) {
      return InvalidArgument("line {}: expected `flag: value`", root.Mark().line + 1);
    }
    return ReadMap(root, "", entries);
  } catch (const YAML::Exception& error) {
    return InvalidArgument("line {}: {}", error.mark.line + 1, Excerpt(error.msg));
  }
}

}  // namespace

absl::StatusOr<std::vector<ConfigEntry>> ReadConfigFile(const std::string& path) {
  LG_ASSIGN_OR_RETURN(const std::string text, ReadWholeFile(path, limits::kMiB));
  std::vector<ConfigEntry> entries;
  if (const absl::Status parsed = Parse(text, entries); !parsed.ok()) {
    return InvalidArgument("{}, {}", Excerpt(path), Message(parsed));
  }
  return entries;
}

}  // namespace livegrid::cli
