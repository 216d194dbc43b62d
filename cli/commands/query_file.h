// The file of `subscribe --file`: a query a line, with blank lines and comments between them.
#pragma once

#include <string>
#include <vector>

#include "common/base/status.h"

namespace livegrid::cli {

struct FollowedQuery {
  std::string text;
  std::string place;    // In its file, if it has one.
  std::string title;    // From a line "-- title: TEXT" above it. A table shows it for the query.
  bool beside = false;  // It and the query before it have titles, and no blank line parts them.
};

// At least one.
absl::StatusOr<std::vector<FollowedQuery>> ReadQueryFile(const std::string& path);

}  // namespace livegrid::cli
