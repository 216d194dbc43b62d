#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "common/base/executor.h"

namespace livegrid {

// The inbox and the timers of one loop. It never waits; it tells a loop when it may sleep, and
// tells exactly one poster to wake it:
//
//   queue.RunReady(clock.Now());
//   if (auto deadline = queue.PrepareToSleep()) SleepUntilWokenOr(*deadline);
//
// A wake-up can come before the sleep has begun, so whatever the loop sleeps on must remember it.
class TaskQueue {
 public:
  // Thread-safe. True if the caller must wake the loop.
  [[nodiscard]] bool Push(Task task);
  [[nodiscard]] bool PushAt(Time when, Task task);
  [[nodiscard]] bool PushInBackground(Task task);
  // Thread-safe. No task starts after this, and later pushes are dropped.
  void Close();
  bool closed() const { return closed_.load(std::memory_order_relaxed); }

  // The rest is for the loop's thread, or for any one thread once the loop has ended.

  // Ends the sleep, and runs the tasks posted so far and then the timers due at `now`. Tasks that
  // these post wait for the next call.
  void RunReady(Time now);
  // Ends the sleep and runs the oldest background task, or returns false if there is none. Those do
  // not count for PrepareToSleep, so ask this after it.
  bool RunOneInBackground();
  // Empty if a task is waiting or the queue is closed. Otherwise the loop counts as asleep, and
  // this is the time of the first timer, or Time::max() if there is none.
  std::optional<Time> PrepareToSleep();
  // Ends the sleep, for a loop that something else woke: its own pushes then need no wake-up.
  void MarkAwake();
  // Closes the queue and destroys its tasks without running them.
  void Discard();

 private:
  struct Timer {
    Time when;
    uint64_t order = 0;  // Timers of one time run in the order posted.
    Task task;
  };
  static bool Later(const Timer& a, const Timer& b);

  std::mutex mutex_;
  std::vector<Task> inbox_;
  std::deque<Task> background_;
  std::vector<Timer> timers_;  // A heap, earliest first.
  uint64_t next_order_ = 0;
  bool asleep_ = false;
  std::atomic<bool> closed_ = false;

  std::vector<Task> running_;  // Swapped with the inbox, so a steady loop allocates nothing.
};

}  // namespace livegrid
