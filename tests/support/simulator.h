#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <map>
#include <memory>
#include <random>
#include <vector>

#include "common/base/executor.h"

namespace livegrid::test {

// Any number of executors on the calling thread, under a virtual clock. The seed decides which one
// runs next, so a failure replays exactly. Time passes only when nothing is ready to run.
class Simulator {
 public:
  explicit Simulator(uint64_t seed = 1);
  ~Simulator();

  // Lives as long as the simulator.
  Executor& NewExecutor();
  // A paused executor keeps its tasks and runs none.
  static void SetPaused(Executor& executor, bool paused);
  // Drops an executor's tasks and all that are posted to it later, as a crash would.
  static void Kill(Executor& executor);

  Time Now() const { return now_; }
  std::mt19937_64& random() { return random_; }

  // Runs one task that is ready, if there is one.
  bool Step();
  // Runs tasks until none is ready. The clock stands still.
  void RunReady();
  void RunFor(Duration duration);
  // Moves the clock and runs nothing, as when tasks take time.
  void Skip(Duration duration) { now_ += duration; }
  // Runs until `done` holds, or returns false after `timeout` of virtual time.
  bool RunUntil(absl::FunctionRef<bool()> done, Duration timeout = std::chrono::seconds(60));

 private:
  class Loop;

  std::mt19937_64 random_;
  Time now_;
  std::vector<std::unique_ptr<Loop>> loops_;
  std::multimap<Time, std::pair<Loop*, Task>> timers_;
};

}  // namespace livegrid::test
