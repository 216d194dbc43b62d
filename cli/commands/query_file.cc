#include "cli/commands/query_file.h"

#include <algorithm>
#include <utility>

#include "cli/load/typed_text.h"
#include "cli/process/input.h"
#include "common/base/limits.h"
#include "common/data/schema.h"
#include "common/query/sql.h"

namespace livegrid::cli {
namespace {

// Empty if the line gives none.
std::string_view TitleIn(std::string_view comment) {
  constexpr std::string_view kLabel = "title:";
  if (!comment.starts_with("--")) return "";
  const std::string_view text = Trim(comment.substr(2));
  return SameName(text.substr(0, kLabel.size()), kLabel) ? Trim(text.substr(kLabel.size())) : "";
}

}  // namespace

absl::StatusOr<std::vector<FollowedQuery>> ReadQueryFile(const std::string& path) {
  LG_ASSIGN_OR_RETURN(const std::string file, ReadWholeFile(path, limits::kQueryFileBytes));
  std::vector<FollowedQuery> queries;
  std::string_view title;
  bool follows_titled = false;
  std::string_view rest = file;
  for (size_t number = 1; !rest.empty(); ++number) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (!SplitScript(line).empty()) {
      queries.push_back({.text = std::string(line),
                         .place = fmt::format("{}: line {}", Excerpt(path), number),
                         .title = std::string(title),
                         .beside = follows_titled && !title.empty()});
      follows_titled = !std::exchange(title, "").empty();
    } else if (Trim(line).empty()) {
      follows_titled = false;
    } else if (const std::string_view given = TitleIn(Trim(line)); !given.empty()) {
      title = given;
    }
  }
  if (queries.empty()) return InvalidArgument("{} has no queries", Excerpt(path));
  return queries;
}

}  // namespace livegrid::cli
