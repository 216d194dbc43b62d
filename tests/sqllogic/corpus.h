// Reads the files of sqllogictest, SQLite's conformance suite.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/data/value.h"

namespace livegrid::test {

struct CorpusQuery {
  std::string sql;
  bool sort_rows = false;           // Otherwise the answer is in the query's order.
  std::vector<std::string> answer;  // A value a line, or one line with their count and hash.

  // `rows` in the form that `answer` has. The corpus selects only integers.
  std::vector<std::string> Render(const std::vector<std::vector<Value>>& rows) const;
};

// The records of one file on one table. Those for other engines, and those that expect an error,
// are left out.
struct Corpus {
  // `file` is compressed with xz.
  Corpus(const std::filesystem::path& file, const std::string& table);

  std::string create;  // With a primary key added, if the table had none.
  std::vector<std::string> inserts;
  std::vector<CorpusQuery> queries;
  size_t with_subqueries = 0;  // Skipped, as are these:
  size_t on_other_tables = 0;
};

}  // namespace livegrid::test
