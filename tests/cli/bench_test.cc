#include <algorithm>
#include <array>

#include "cli/bench/dice.h"
#include "cli/bench/latencies.h"
#include "cli/bench/throttle.h"
#include "cli/bench/workloads.h"
#include "tests/support/status_matchers.h"

namespace livegrid::cli::bench {
namespace {

using std::chrono::microseconds;
using std::chrono::seconds;
using test::ErrorOf;
using test::IsOk;
using testing::HasSubstr;

class BenchCheck : public testing::Test {
 protected:
  static constexpr size_t kRows = 20'000;

  BenchCheck() {
    table_.Add(kRows);
    for (size_t i = 1; i < schema_.columns.size(); ++i) {
      layout_.columns.push_back(
          {schema_.columns[i].name, schema_.columns[i].type, static_cast<FieldId>(i)});
    }
    layout_.key = {layout_.columns.front()};
  }

  // Gives the copy an event with the table's row, wrong in the `spoiled` column if there is one.
  void Give(client::Subscriber& copy, EventKind kind, uint32_t id, size_t spoiled = 0) const {
    std::vector<uint64_t> words(table_.columns());
    std::vector<Deltas::Field> fields;
    const std::array presence = {Presence::kChanged};
    for (size_t i = 0; i < words.size(); ++i) {
      words[i] = table_.Word(id, i) ^ (i != 0 && i == spoiled ? 1 : 0);
      const ResultColumn& column = layout_.columns[i];
      fields.push_back(
          {column.field, presence, {.words = &words[i], .size = 1, .type = column.type}});
    }
    const std::array subscriptions = {SubscriptionId{1}};
    const std::array rows = {uint32_t{0}};
    const Deltas deltas = test::Unwrap(
        Deltas::Decode(Deltas::Encode(1, fields, {subscriptions, rows, std::span(&kind, 1)})));
    copy.OnRow(RowEvent(deltas, 0, layout_));
  }

  // Reads every row, and evaluates the query in doubles as its text does.
  std::vector<uint32_t> Scan(const Query& query) const {
    const auto listed = [](const std::vector<uint32_t>& list, uint32_t value) {
      return list.empty() || std::ranges::binary_search(list, value);
    };
    const auto within = [](Query::Range range, double value) {
      return (range.low - 0.5) / 100 <= value && value <= (range.high + 0.5) / 100;
    };
    Query sorted = query;
    std::ranges::sort(sorted.ids);
    std::ranges::sort(sorted.symbols);
    std::vector<uint32_t> ids;
    for (uint32_t id = 0; id < kRows; ++id) {
      const OrderTable::Row& row = table_.rows()[id];
      const auto& blend = query.blend;
      const bool meets =
          listed(sorted.ids, id) && listed(sorted.symbols, row.symbol) &&
          row.volume > query.volume_above && (!query.owner || row.owner == *query.owner) &&
          (!query.price || within(*query.price, row.price())) &&
          (!blend || within(blend->range, (row.price() * blend->a) + (row.volume * blend->b)));
      if (meets || id == query.or_id) ids.push_back(id);
    }
    return ids;
  }

  template <typename Copy>
  void ExpectFaultsFound() const {
    const Answers answers(table_);
    const Query query{.ids = {3, 5}};
    const auto check_after = [&](EventKind kind, uint32_t id, size_t spoiled = 0) {
      Copy copy;
      copy.OnStarted(layout_);
      Give(copy, EventKind::kAdd, 3);
      Give(copy, kind, id, spoiled);
      return answers.Check(query, copy);
    };
    EXPECT_TRUE(IsOk(check_after(EventKind::kAdd, 5)));
    EXPECT_THAT(ErrorOf(check_after(EventKind::kAdd, 6)), HasSubstr("2 rows, and 1 of the 2"));
    EXPECT_THAT(ErrorOf(check_after(EventKind::kFiltered, 3)), HasSubstr("0 rows, and 0 of the 2"));
    for (size_t column = 1; column < table_.columns(); ++column) {
      EXPECT_THAT(ErrorOf(check_after(EventKind::kAdd, 5, column)), HasSubstr("1 of the 2"));
    }
    EXPECT_THAT(ErrorOf(check_after(EventKind::kAdd, 3)), HasSubstr("add of"));
    EXPECT_THAT(ErrorOf(check_after(EventKind::kUpdate, 5)), HasSubstr("update of"));
    EXPECT_THAT(ErrorOf(check_after(EventKind::kFiltered, 5)), HasSubstr("remove of"));
  }

  Schema schema_{.name = "orders",
                 .columns = {{"_version", kInt64Type},
                             {"id", kInt64Type},
                             {"symbol", kStringType},
                             {"owner", kStringType},
                             {"side", kStringType},
                             {"price", kDoubleType},
                             {"volume", kInt64Type},
                             {"c7", kInt64Type},
                             {"c8", kDoubleType},
                             {"c9", kStringType}},
                 .key = {1},
                 .partition_by = {1}};
  OrderTable table_{schema_};
  ResultLayout layout_;
};

TEST_F(BenchCheck, AnswersOfEveryShapeAreThoseOfAScan) {
  const Answers answers(table_);
  for (const std::vector<Query>& queries :
       {ZipfQueries(40), HotQueries(10), RangeQueries(10), WideRangeQueries(30),
        UnanchoredQueries(30), ListQueries(2, kRows), FanoutQueries(1)}) {
    size_t matches = 0;
    for (const Query& query : queries) {
      std::vector<uint32_t> ids = answers.Matching(query);
      std::ranges::sort(ids);
      EXPECT_EQ(ids, Scan(query)) << query.Text();
      matches += ids.size();
    }
    EXPECT_GT(matches, 0) << queries.front().Text();
  }
}

TEST_F(BenchCheck, FindsAMissingRowAStrangeRowAWrongCellAndAnImpossibleEvent) {
  ExpectFaultsFound<OrderCopy>();
  ExpectFaultsFound<client::LiveCopy>();
}

TEST(BenchDice, FollowZipfsLaw) {
  std::mt19937_64 random(1);
  std::array<int, 5> counts{};
  // 1 + 1/2 + 1/3 + 1/4 + 1/5 is 137/60.
  for (int i = 0; i < 137'000; ++i) ++counts.at(DrawZipf(random, counts.size()));
  for (size_t i = 0; i < counts.size(); ++i) EXPECT_NEAR(counts[i], 60'000.0 / (i + 1), 600);
}

TEST(BenchLatencies, RoundAPercentileUpByAFifthOfAPercentAtMost) {
  Latencies latencies;
  for (int i = 1; i <= 1000; ++i) latencies.Add(microseconds(i));
  for (const int rank : {1, 125, 500, 750}) {
    const Duration found = latencies.Percentile(rank / 1000.0);
    EXPECT_GE(found, microseconds(rank));
    EXPECT_LE(found, Duration(rank * 1002));
  }
  EXPECT_EQ(latencies.Percentile(1), microseconds(1000));
}

TEST(BenchThrottle, AllowsWhatTheSubscribersTakeInHalfASecond) {
  Throttle throttle{Time()};
  EXPECT_TRUE(throttle.HoldsBack(512));
  EXPECT_FALSE(throttle.ShouldAsk(512, 0));
  EXPECT_TRUE(throttle.ShouldAsk(512, 500));
  // However few are left to ask about, or the load would wait for ever.
  EXPECT_TRUE(throttle.ShouldAsk(512, 512));
  EXPECT_FALSE(throttle.ShouldAsk(512, 512));

  throttle.Delivered(20'000, Time(seconds(2)));
  EXPECT_FALSE(throttle.HoldsBack(24'999));
  EXPECT_TRUE(throttle.HoldsBack(25'000));
}

}  // namespace
}  // namespace livegrid::cli::bench
