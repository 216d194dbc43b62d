#include "cli/role/watchdog.h"

#include <gtest/gtest.h>

#include "tests/support/simulator.h"

namespace livegrid::cli {
namespace {

using std::chrono::seconds;
using test::Simulator;

class WatchdogTest : public testing::Test {
 protected:
  WatchdogTest() {
    watchdog_.Watch({&sound_, &loop_}, [this](const absl::Status&) { ++barks_; });
  }

  bool IsHealthyAfter(Duration duration, bool loop_paused, bool watcher_paused = false) {
    Simulator::SetPaused(loop_, loop_paused);
    Simulator::SetPaused(watcher_, watcher_paused);
    simulator_.RunFor(duration);
    return watchdog_.health().ok();
  }

  Simulator simulator_;
  Executor& sound_ = simulator_.NewExecutor();
  Executor& loop_ = simulator_.NewExecutor();
  Executor& watcher_ = simulator_.NewExecutor();
  Watchdog watchdog_{watcher_};
  int barks_ = 0;
};

TEST_F(WatchdogTest, BarksOnceAtAHungLoopAndSeesItRunAgain) {
  EXPECT_TRUE(IsHealthyAfter(seconds(19), /*loop_paused=*/true));
  EXPECT_FALSE(IsHealthyAfter(seconds(4), /*loop_paused=*/true));
  EXPECT_FALSE(IsHealthyAfter(seconds(60), /*loop_paused=*/true));
  EXPECT_EQ(barks_, 1);
  EXPECT_TRUE(IsHealthyAfter(seconds(1), /*loop_paused=*/false));
}

TEST_F(WatchdogTest, APauseOfTheWholeProcessIsNoHang) {
  EXPECT_TRUE(IsHealthyAfter(seconds(3), /*loop_paused=*/true));
  EXPECT_TRUE(IsHealthyAfter(seconds(60), /*loop_paused=*/true, /*watcher_paused=*/true));
  EXPECT_TRUE(IsHealthyAfter(seconds(60), /*loop_paused=*/false));
  EXPECT_EQ(barks_, 0);
}

TEST_F(WatchdogTest, ALoopThatIsReleasedMayStop) {
  watchdog_.Release();
  EXPECT_TRUE(IsHealthyAfter(seconds(60), /*loop_paused=*/true));
  EXPECT_EQ(barks_, 0);
}

}  // namespace
}  // namespace livegrid::cli
