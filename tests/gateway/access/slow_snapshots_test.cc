// Readers that stop in mid-snapshot, while the rows that they have yet to read change.
#include <gmock/gmock.h>

#include <deque>

#include "tests/gateway/access/guarded_grid.h"
#include "tests/gateway/rows_fixture.h"

namespace livegrid::test {
namespace {

using std::chrono::seconds;
using testing::HasSubstr;

class SlowSnapshotsTest : public testing::Test {
 protected:
  static constexpr size_t kRows = 1200;  // Of 32 KiB.

  SlowSnapshotsTest() {
    grid.Run("create table t (id int64 primary key, n int64, s string)");
    for (size_t id = 0; id < kRows; ++id) {
      grid.Run(fmt::format("insert into t values ({}, 0, '')", id));
    }
    grid.Run(fmt::format("update t set s = '{:x<32768}'", ""));
  }

  // Its snapshot has the number of earlier readers in n, and is out of date at once.
  void AddStoppedReader(bool once) {
    Viewer& viewer = viewers.emplace_back(grid.grid());
    viewer.link().SetStalled(true);
    viewer.session().Subscribe("select n, s from t", copies.emplace_back(), {.once = once});
    grid.simulator().RunFor(seconds(2));
    grid.Run("update t set n = n + 1");
    grid.simulator().RunFor(seconds(2));
  }

  const CountingCopy& ReadOn(size_t reader) {
    viewers[reader].link().SetStalled(false);
    viewers[reader].CatchUp();
    return copies[reader];
  }

  GuardedGrid grid{{.retention = {.bytes = 64 * limits::kMiB}}};
  std::deque<CountingCopy> copies;
  std::deque<Viewer> viewers;
};

TEST_F(SlowSnapshotsTest, TheSlowestAreTakenAwayAtTheLimit) {
  constexpr size_t kReaders = 10;
  for (size_t i = 0; i < kReaders; ++i) AddStoppedReader(/*once=*/true);
  EXPECT_THAT(ErrorOf(ReadOn(0).status()),
              testing::AllOf(HasSubstr("read too slowly"), HasSubstr("limit of 256 MiB")));
  const CountingCopy& last = ReadOn(kReaders - 1);
  EXPECT_TRUE(IsOk(last.status()));
  EXPECT_EQ(last.Sum(0), (kReaders - 1) * kRows);
}

TEST_F(SlowSnapshotsTest, WhileMemoryIsShortASubscriptionStartsAgain) {
  AddStoppedReader(/*once=*/false);
  grid.SetShortage({.memory = LimitExceeded("no memory")});
  grid.simulator().RunFor(seconds(1));
  const CountingCopy& copy = ReadOn(0);
  EXPECT_THAT(copy.resets, testing::ElementsAre(HasSubstr("read too slowly: no memory")));
  EXPECT_TRUE(copy.is_live());
  EXPECT_EQ(copy.Sum(0), kRows);
}

}  // namespace
}  // namespace livegrid::test
