// A history that the trimming of the journal overtakes.
#include "common/api/visit.h"
#include "tests/gateway/rows_fixture.h"

namespace livegrid::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class OvertakenHistory : public RowsTest {
 protected:
  // The journal has more than one read takes, which is due to go in ten seconds, and then v = 2.
  OvertakenHistory() {
    Start({.partitions = 1, .retention = {.age = 60s}});
    Sql("insert into t values (0, 1)");
    for (int64_t i = 0; i < 10; ++i) Fill(1 + (i * 50'000), 50'000, 0);
    simulator().RunFor(50s);
    Sql("update t set v = 2 where id = 0");
    visit_ = Unwrap(grid().gateway().Admit(""));
  }

  void Open(std::string condition) {
    stream_ = visit_->OpenHistory({.table = "t", .condition = std::move(condition)});
    Ask();
  }
  void Ask() {
    answer_.reset();
    stream_->Next([this](auto page) { answer_ = std::move(page); });
  }
  absl::StatusOr<std::optional<HistoryPage>> Await() {
    Require(simulator().RunUntil([&] { return answer_.has_value(); }), "no page came");
    return answer_.value_or(std::nullopt);
  }
  void TrimWhileTheGatewayWaits() {
    Simulator::SetPaused(grid().executor(), true);
    simulator().RunFor(20s);
    Simulator::SetPaused(grid().executor(), false);
  }

 private:
  std::unique_ptr<Visit> visit_;
  std::unique_ptr<PageStream<HistoryPage>> stream_;
  std::optional<absl::StatusOr<std::optional<HistoryPage>>> answer_;
};

TEST_F(OvertakenHistory, BeginsLaterAndSaysSoIfItHasGivenNothingYet) {
  const uint64_t reads = Count(Counter::kLogReads);
  Open("id = 0");
  ASSERT_TRUE(simulator().RunUntil([&] { return Count(Counter::kLogReads) > reads; }));
  TrimWhileTheGatewayWaits();

  const HistoryPage page = Unwrap(Await()).value_or(HistoryPage());
  EXPECT_TRUE(page.trimmed);
  ASSERT_EQ(page.facts.rows(), 1);
  EXPECT_EQ(page.before[2].Int(0), 1);
  EXPECT_EQ(page.after[2].Int(0), 2);
}

TEST_F(OvertakenHistory, FailsInsteadOfLeavingAGapAfterItsFirstPage) {
  Open("");
  auto page = Await();
  ASSERT_TRUE(IsOk(page));
  TrimWhileTheGatewayWaits();

  for (; page.ok() && page->has_value(); page = Await()) Ask();
  EXPECT_THAT(ErrorOf(page), HasSubstr("meanwhile; ask again, from a later time"));
}

}  // namespace
}  // namespace livegrid::test
