// Live queries that fit any recorded feed, and their answers, worked out without the query engine.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/bench/recorded_feed.h"

namespace livegrid::cli::bench {

struct FeedQuery {
  using Rows = std::vector<std::vector<Value>>;

  std::string text;
  std::vector<Value> parameters;
  // From the rows of the table, which start with the feed's columns.
  std::function<Rows(const Rows&)> answer;
};

// Of a table `feed`: the top ten by each number, the count by each text, and `filters` queries that
// each want about a hundredth of one number's values and one value of a text.
std::vector<FeedQuery> FeedQueries(const RecordedFeed& feed, size_t filters);

}  // namespace livegrid::cli::bench
