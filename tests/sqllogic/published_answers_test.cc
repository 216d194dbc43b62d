#include <cstdlib>
#include <cstring>
#include <deque>
#include <iostream>

#include "client/cpp/live_copy.h"
#include "client/cpp/session.h"
#include "tests/sqllogic/corpus.h"
#include "tests/support/status_matchers.h"
#include "tests/support/test_grid.h"

namespace livegrid::test {
namespace {

struct File {
  const char* name;
  const char* table;
  // As counted in the file's text.
  size_t queries;
  size_t with_subqueries;
};

void CatchUp(TestGrid& grid, client::Session& session) {
  absl::Status outcome = DeadlineExceeded("no answer");
  session.Barrier([&](absl::Status answer) { outcome = std::move(answer); });
  grid.simulator().RunUntil([&] { return !absl::IsDeadlineExceeded(outcome); });
  ASSERT_TRUE(IsOk(outcome));
}

std::vector<std::vector<Value>> RowsInOrder(const client::LiveCopy& copy) {
  std::vector<std::vector<Value>> rows;
  for (const uint32_t row : copy.Sorted()) {
    rows.push_back(copy.Row(row));
    rows.back().resize(rows.back().size() - copy.layout().unselected);
  }
  return rows;
}

class SqlLogic : public testing::TestWithParam<File> {};

TEST_P(SqlLogic, QueriesGiveThePublishedAnswersLiveAndOnce) {
  const File& file = GetParam();
  const char* const data = std::getenv("LIVEGRID_TEST_DATA");
  const auto path = std::filesystem::path(data != nullptr ? data : "../shared/data") /
                    "sqllogictest" / (std::string(file.name) + ".test.xz");
  if (!std::filesystem::exists(path)) {
    ASSERT_STRNE(std::getenv("CI"), "true") << path << " is missing";
    GTEST_SKIP() << path << " is missing (set LIVEGRID_TEST_DATA)";
  }
  const Corpus corpus(path, file.table);
  std::cout << fmt::format(
      "{}: {} queries on {} run; skipped {} with subqueries and {} on other tables\n", file.name,
      corpus.queries.size(), file.table, corpus.with_subqueries, corpus.on_other_tables);
  EXPECT_EQ(corpus.queries.size(), file.queries);
  EXPECT_EQ(corpus.with_subqueries, file.with_subqueries);

  TestGrid grid;
  ASSERT_TRUE(IsOk(grid.Sql(corpus.create).error));
  std::deque<client::LiveCopy> copies;
  client::Session session(grid.executor(), grid.gateway());
  for (const CorpusQuery& query : corpus.queries) {
    session.Subscribe(query.sql, copies.emplace_back());
  }
  CatchUp(grid, session);
  for (const std::string& insert : corpus.inserts) ASSERT_TRUE(IsOk(grid.Sql(insert).error));
  CatchUp(grid, session);

  for (size_t i = 0; i < copies.size(); ++i) {
    const CorpusQuery& query = corpus.queries[i];
    ASSERT_TRUE(IsOk(copies[i].status())) << query.sql;
    ASSERT_EQ(copies[i].state(), client::LiveCopy::State::kLive) << query.sql;
    ASSERT_EQ(query.Render(RowsInOrder(copies[i])), query.answer) << "live: " << query.sql;
    const SqlResponse once = grid.Sql(query.sql);
    ASSERT_TRUE(IsOk(once.error)) << query.sql;
    ASSERT_EQ(query.Render(once.results.at(0).rows), query.answer) << "once: " << query.sql;
  }
}

INSTANTIATE_TEST_SUITE_P(Files, SqlLogic,
                         testing::Values(File{"between-10-slt_good_5", "tab0", 1730, 270},
                                         File{"commute-10-slt_good_10", "tab0", 826, 20},
                                         File{"orderby_nosort-100-slt_good_5", "tab0", 1956, 48},
                                         File{"in2", "t1", 44, 1}),
                         [](const auto& test) {
                           return std::string(test.param.name, std::strcspn(test.param.name, "-"));
                         });

}  // namespace
}  // namespace livegrid::test
