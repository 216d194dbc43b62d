#include "lvc-node/partition/receipts.h"

#include <gmock/gmock.h>

#include "common/base/limits.h"
#include "tests/support/status_matchers.h"

namespace livegrid::test {
namespace {

TEST(Receipts, ATimeThatNoClockGivesIsRefused) {
  for (const Time time : {Time::max(), Time::min()}) {
    ByteWriter out;
    out.Put(Time());
    out.Put(time);
    Receipt{WriterId{1}, BatchNumber{1}}.Write(out);
    const Buffer bytes = out.Finish();
    ByteReader in(bytes.view());
    EXPECT_THAT(ErrorOf(node::Receipts().Read(in)), testing::HasSubstr("impossible time"));
  }
}

TEST(Receipts, OneFromTheNewPrimaryReplacesThoseThatWereNeverJournaled) {
  const Time now(std::chrono::hours(1000));
  node::Receipts receipts;
  for (const BatchNumber number : {BatchNumber{1}, BatchNumber{2}}) {
    receipts.Add({WriterId{1}, number, {}, {.refusals = {{0, LimitExceeded("no disk")}}}}, now);
  }
  receipts.Add({WriterId{1}, BatchNumber{1}, {}, {.rows = 5}}, now);
  const auto find = [&](BatchNumber number) {
    return Unwrap(receipts.Find({.writer = WriterId{1}, .number = number, .first_sent = now}, {}));
  };
  EXPECT_EQ(*find(BatchNumber{1}), WriteOutcome{.rows = 5});
  EXPECT_EQ(find(BatchNumber{2}), nullptr);
}

class ReceiptLimits : public testing::Test {
 protected:
  // No batch is acknowledged, so only a limit can make the partition forget it.
  void Add(uint64_t writers, uint64_t batches_of_each) {
    for (uint64_t writer = 1; writer <= writers; ++writer) {
      for (uint64_t number = 1; number <= batches_of_each; ++number) {
        receipts_.Add({WriterId{writer}, BatchNumber{number}, {}, {.rows = number}}, now_);
      }
    }
  }
  // What a retry gets.
  std::string Retry(uint64_t writer, uint64_t number) const {
    const auto found = receipts_.Find(
        {.writer = WriterId{writer}, .number = BatchNumber{number}, .first_sent = now_}, {});
    if (!found.ok()) return absl::StatusCodeToString(found.status().code());
    return *found == nullptr ? "applied again" : fmt::format("{} rows", (*found)->rows);
  }

 private:
  Time now_{std::chrono::hours(1000)};
  node::Receipts receipts_;
};

TEST_F(ReceiptLimits, OfOneWriterMakeItsOldestOutcomeUnknown) {
  Add(1, limits::kReceiptsPerWriter + 1);
  EXPECT_EQ(Retry(1, 1), "UNKNOWN");
  EXPECT_EQ(Retry(1, 2), "2 rows");
}

TEST_F(ReceiptLimits, OfWritersMakeTheLongestSilentOnesOutcomeUnknown) {
  Add(limits::kWritersPerPartition + 1, 1);
  EXPECT_EQ(Retry(1, 1), "UNKNOWN");
  EXPECT_EQ(Retry(2, 1), "1 rows");
}

TEST_F(ReceiptLimits, OfThePartitionMakeTheLongestSilentWritersOutcomesUnknown) {
  Add((limits::kReceiptsPerPartition / 1000) + 1, 1000);
  EXPECT_EQ(Retry(1, 1000), "UNKNOWN");
  EXPECT_EQ(Retry(2, 1), "1 rows");
}

}  // namespace
}  // namespace livegrid::test
