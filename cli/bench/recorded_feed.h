#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/process/signals.h"
#include "common/base/status.h"
#include "common/data/column.h"

namespace livegrid::cli::bench {

struct FeedFile {
  std::string path;  // "-" is standard input.
  std::string key;   // The first field, if empty.
  // FIELD=TEXT, or empty. A line with that text removes its key, and the field is not a column.
  std::string removes;
};

// A whole CSV, TSV or JSON Lines file in memory, by column. Each line is an upsert or a remove.
struct RecordedFeed {
  // A column is INT64 if all its values are, or else DOUBLE, or else STRING. A bad line is an
  // error.
  static absl::StatusOr<RecordedFeed> Read(const FeedFile& file, const StopSignal& stop);

  size_t lines() const { return removes.size(); }

  std::vector<std::string> names;  // The key's comes first.
  std::vector<Column> columns;
  std::vector<bool> removes;  // By line. Not all are.
};

}  // namespace livegrid::cli::bench
