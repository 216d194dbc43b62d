#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "cli/bench/runs.h"

namespace livegrid::cli::bench {

// What the flags of `livegrid bench` ask of a workload. Each workload has its own usual sizes.
struct Settings {
  static constexpr int64_t kNotGiven = -1;

  size_t RowsOr(size_t usual) const { return Or(rows, usual); }
  size_t QueriesOr(size_t usual) const { return Or(queries, usual); }
  size_t ConnectionsOr(size_t usual) const { return Or(connections, usual); }
  Load LoadOn(size_t usual_rows, uint64_t usual_rate = 0) const {
    return {.rows = RowsOr(usual_rows),
            .length = std::chrono::seconds(seconds),
            .rate = rate != 0 ? rate : usual_rate};
  }

  static size_t Or(int64_t flag, size_t usual) {
    return flag == kNotGiven ? usual : static_cast<size_t>(flag);
  }

  int64_t rows = kNotGiven;
  int64_t queries = kNotGiven;
  int64_t connections = kNotGiven;
  int64_t seconds = 10;
  uint64_t rate = 0;
  uint64_t churn = 0;
  size_t columns = OrderTable::kColumns;
  bool zipf = false;
  bool wide = false;
  std::optional<ProcessorPart> part;
  std::string file;
  std::string key;
  std::string removes;
};

}  // namespace livegrid::cli::bench
