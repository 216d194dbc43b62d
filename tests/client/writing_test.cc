#include <chrono>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "client/cpp/caller.h"
#include "client/cpp/writer.h"
#include "common/data/named_write.h"
#include "tests/support/scripted_gateway.h"
#include "tests/support/simulator.h"
#include "tests/support/status_matchers.h"

namespace livegrid::client {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
using test::ErrorOf;
using test::IsOk;
using test::Unwrap;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// The writer, the number and the acknowledged number.
std::tuple<uint64_t, uint64_t, uint64_t> Numbers(const Attempt& attempt) {
  return {Raw(attempt.writer), Raw(attempt.number), Raw(attempt.acknowledged)};
}

class WritingTest : public testing::Test {
 public:
  absl::Status Send(const std::string& bytes) {
    return writer.Send(Buffer(bytes), [this](const absl::StatusOr<WriteOutcome>& outcome) {
      answers.push_back(outcome.ok() ? std::to_string(outcome->rows) : ErrorOf(outcome));
    });
  }
  void Sql(const std::string& script) {
    caller.Sql(script,
               [this](const SqlResponse& response) { answers.push_back(ErrorOf(response.error)); });
  }

  test::Simulator simulator;
  Executor& executor = simulator.NewExecutor();
  test::ScriptedGateway gateway{executor};
  Writer writer{executor, gateway, {.batches = 3, .bytes = 100}, WriterId{9}};
  Caller caller{executor, gateway, WriterId{8}};
  std::vector<std::string> answers;
};

TEST_F(WritingTest, SendsUnansweredBatchesAgainInOrderWithTheirNumbers) {
  for (const char* bytes : {"a", "b", "c"}) ASSERT_TRUE(IsOk(Send(bytes)));
  simulator.RunFor(2s);
  gateway.streams[0].Answer(WriteOutcome{.rows = 1});
  gateway.streams[0].Answer(Unavailable("down"));
  ASSERT_TRUE(IsOk(Send("d")));
  simulator.RunFor(1s);

  ASSERT_EQ(gateway.streams.size(), 2);
  EXPECT_FALSE(gateway.streams[0].open);
  test::ScriptedGateway::Stream& again = gateway.streams[1];
  ASSERT_EQ(again.writes.size(), 3);
  for (size_t i = 0; i < 3; ++i) {
    EXPECT_EQ(Numbers(again.writes[i].attempt), std::tuple(9, i + 2, 1));
    EXPECT_EQ(again.writes[i].batch.view(), std::string(1, "bcd"[i]));
  }
  EXPECT_EQ(again.writes[0].attempt.age - again.writes[2].attempt.age, 2s);
  again.Answer(WriteOutcome{.rows = 2});
  again.Answer(NotFound("no table"));
  again.Answer(WriteOutcome{.rows = 4});
  EXPECT_THAT(answers, ElementsAre("1", "2", "no table", "4"));
}

TEST_F(WritingTest, GivesUpAfterAMinuteWithoutProgress) {
  gateway.outage = Unavailable("down");
  ASSERT_TRUE(IsOk(Send("a")));
  simulator.RunFor(50s);
  gateway.outage = absl::OkStatus();
  gateway.standing_outcome = WriteOutcome{.rows = 1};
  simulator.RunFor(1s);
  EXPECT_THAT(std::exchange(answers, {}), ElementsAre("1"));

  gateway.outage = Unavailable("down");
  ASSERT_TRUE(IsOk(Send("b")));
  ASSERT_TRUE(IsOk(Send("c")));
  bool idle = false;
  writer.WhenIdle([&] { idle = true; });
  simulator.RunFor(59s);
  EXPECT_THAT(answers, IsEmpty());
  simulator.RunFor(2s);
  EXPECT_EQ(answers.size(), 2);
  EXPECT_THAT(answers, Each("outcome unknown: no answer for 60 s: down"));
  EXPECT_TRUE(idle);
  EXPECT_TRUE(absl::IsUnknown(Send("d")));
}

TEST_F(WritingTest, WindowBoundsBatchesAndBytes) {
  for (const char* bytes : {"a", "b", "c"}) ASSERT_TRUE(IsOk(Send(bytes)));
  EXPECT_THAT(ErrorOf(Send("d")), HasSubstr("limit of 3 batches"));
  int woken = 0;
  for (int i = 0; i < 2; ++i) {
    writer.WhenRoom([&] { woken += Send(std::string(100, 'x')).ok() ? 1 : 100; });
  }
  simulator.RunReady();
  EXPECT_EQ(woken, 0);
  for (const int expected : {1, 1, 1, 2}) {
    gateway.streams[0].Answer(WriteOutcome());
    simulator.RunReady();
    EXPECT_EQ(woken, expected);
  }
  EXPECT_THAT(ErrorOf(Send(std::string(limits::kBatchBytes + 1, 'x'))),
              HasSubstr("over the limit of 3145728"));
}

TEST_F(WritingTest, ScriptsKeepTheirStatementNumbersThroughRetries) {
  gateway.outage = Unavailable("down");
  Sql("delete from a; begin; delete from b; delete from c; commit; select 1 from a");
  Sql("delete from d");
  simulator.RunFor(5s);
  gateway.outage = absl::OkStatus();
  simulator.RunFor(1s);

  EXPECT_THAT(answers, ElementsAre("(no error)", "(no error)"));
  ASSERT_GT(gateway.scripts.size(), 6);
  EXPECT_EQ(Numbers(gateway.scripts.back().attempt), std::tuple(8, 4, 3));
  gateway.scripts.pop_back();
  EXPECT_GE(gateway.scripts.back().attempt.age, 5s);
  for (const SqlRequest& request : gateway.scripts) {
    EXPECT_EQ(Numbers(request.attempt), std::tuple(8, 1, 0));
  }
}

TEST_F(WritingTest, OnlyAScriptThatMayWriteEndsUnknown) {
  gateway.outage = Unavailable("down");
  Sql("delete from a");
  Sql("select * from a");
  simulator.RunFor(59s);
  EXPECT_THAT(answers, IsEmpty());
  simulator.RunFor(63s);
  EXPECT_THAT(answers,
              ElementsAre("outcome unknown: no answer for 60 s: down", "no answer for 60 s: down"));
}

TEST_F(WritingTest, RepeatsDescribeAndStatusOnlyWhileUnavailable) {
  gateway.outage = Unavailable("down");
  caller.Describe("t", [&](const auto& table) { answers.push_back(ErrorOf(table)); });
  caller.GetStatus([&](const auto& grid) { answers.push_back(ErrorOf(grid)); });
  simulator.RunFor(30s);
  gateway.outage = absl::OkStatus();
  simulator.RunFor(1s);
  EXPECT_THAT(answers, ElementsAre("no table \"t\"", "(no error)"));
}

TEST(NamedWriteTest, ConvertsValuesAndLeavesNoTraceOfABadRow) {
  Schema schema{.id = TableId{3}, .name = "t", .key = {1}, .partition_by = {1}};
  schema.columns.push_back({"id", kInt64Type, true});
  schema.columns.push_back({"price", DecimalType(6, 2)});
  const std::vector<std::pair<std::vector<NamedValue>, std::string>> bad_rows = {
      {{{"id", 1}, {"prize", 1}}, "no writable column \"prize\""},
      {{{"id", 1}, {"_version", 1}}, "no writable column \"_version\""},
      {{{"id", 1}, {"ID", 1}}, "\"id\" is given twice"},
      {{{"price", 1}}, "key column \"id\""},
      {{{"id", Null()}}, "NULL"},
      {{{"id", 1}, {"price", 10'000}}, "column \"price\": "},
  };
  WriteBatchBuilder builder;
  for (const auto& [row, error] : bad_rows) {
    EXPECT_THAT(ErrorOf(AddNamedOperation({.row = row}, schema, false, builder)), HasSubstr(error));
  }
  ASSERT_TRUE(IsOk(AddNamedOperation({.row = {{"id", 1}, {"price", 2}}}, schema, false, builder)));
  ASSERT_TRUE(
      IsOk(AddNamedOperation({.row = {{"PRICE", 0.25}, {"id", 2}}}, schema, true, builder)));

  const WriteBatch batch = Unwrap(WriteBatch::Decode(builder.Finish()));
  ASSERT_EQ(batch.operations().size(), 2);
  EXPECT_EQ(batch.operations()[1].joined, 1);
  ASSERT_EQ(batch.groups().size(), 1);
  EXPECT_EQ(batch.groups()[0].rows[1].Get(0), Value(Decimal{200, 2}));
  EXPECT_EQ(batch.groups()[0].rows[1].Get(1), Value(Decimal{25, 2}));
}

}  // namespace
}  // namespace livegrid::client
