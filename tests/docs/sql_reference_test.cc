// Runs the examples of docs/sql.md, in order, on one grid.
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <fstream>
#include <sstream>

#include "common/data/value_text.h"
#include "common/query/functions/function.h"
#include "tests/support/status_matchers.h"
#include "tests/support/test_grid.h"

namespace livegrid::test {
namespace {

using Lines = std::vector<std::string>;

std::string Reference() {
  std::ostringstream text;
  text << std::ifstream("docs/sql.md").rdbuf();
  return text.str();
}

// An error, or the names of the columns and then the rows.
Lines Shown(const SqlResponse& response) {
  if (!response.error.ok()) return absl::StrSplit("error: " + ErrorOf(response.error), '\n');
  const StatementResult& result = response.results.back();
  if (result.columns.empty()) return {};
  Lines lines = {absl::StrJoin(result.columns, " | ",
                               [](std::string* out, const auto& column) { *out += column.name; })};
  for (const std::vector<Value>& row : result.rows) {
    lines.push_back(absl::StrJoin(row, " | ", [](std::string* out, const Value& value) {
      if (IsNull(value)) *out += "NULL";
      AppendValueText(value, *out);
    }));
  }
  return lines;
}

// In a block of SQL, a statement ends with its line, and the comments below it are what it gives.
TEST(SqlReference, StatementsGiveWhatItShows) {
  TestGrid grid;
  const Lines lines = absl::StrSplit(Reference(), '\n');
  bool in_block = false;
  std::string statement;
  size_t examples = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    const bool is_fence = lines[i].starts_with("```");
    if (is_fence) in_block = lines[i] == "```sql";
    if (is_fence || !in_block || lines[i].empty()) continue;
    statement += lines[i] + "\n";
    if (!lines[i].ends_with(';')) continue;
    if (statement.starts_with("BEGIN") && !lines[i].ends_with("COMMIT;")) continue;
    Lines expected;
    while (lines[i + 1].starts_with("-- ")) expected.push_back(lines[++i].substr(3));
    EXPECT_EQ(absl::StrJoin(Shown(grid.Sql(statement)), "\n"), absl::StrJoin(expected, "\n"))
        << statement;
    statement.clear();
    ++examples;
  }
  EXPECT_GT(examples, 20);
}

// In a table that ends with the columns "example" and "gives", they hold an expression and a
// literal.
TEST(SqlReference, ExpressionsGiveWhatItShows) {
  TestGrid grid;
  ASSERT_TRUE(IsOk(grid.Sql("create table t (a int primary key); insert into t values (1)").error));
  bool in_table = false;
  size_t examples = 0;
  for (const std::string& line : Lines(absl::StrSplit(Reference(), '\n'))) {
    in_table = line.ends_with("| example | gives |") || (in_table && line.starts_with('|'));
    if (!in_table || !line.ends_with("` |")) continue;
    const Lines parts = absl::StrSplit(absl::StrReplaceAll(line, {{"\\|", "|"}}), '`');
    const std::string& example = parts.at(parts.size() - 4);
    const SqlResponse response = grid.Sql("select " + example + " from t");
    ASSERT_TRUE(IsOk(response.error));
    EXPECT_EQ(QuoteValue(response.results.at(0).rows.at(0).at(0)), parts[parts.size() - 2])
        << example;
    ++examples;
  }
  EXPECT_GT(examples, 40);
}

TEST(SqlReference, NamesEveryFunctionAndUnit) {
  const std::string reference = Reference();
  for (const Function& function : Functions()) {
    const auto names = [&](std::string_view word) {
      return reference.find(fmt::format("`{}`", word)) != std::string::npos ||
             reference.find(fmt::format("`{}(", word)) != std::string::npos;
    };
    if (function.typing == Function::Typing::kOperator) continue;
    EXPECT_TRUE(names(function.name)) << function.name;
    EXPECT_TRUE(function.unit.empty() || names(function.unit)) << function.unit;
  }
}

}  // namespace
}  // namespace livegrid::test
