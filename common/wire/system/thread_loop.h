#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "common/base/executor.h"
#include "common/wire/system/clock.h"
#include "common/wire/system/task_queue.h"

namespace livegrid {

// An executor on a thread of its own, which sleeps whenever it has nothing to run.
class ThreadLoop final : public Executor {
 public:
  // The system shows the first 15 bytes of `name`.
  explicit ThreadLoop(std::string name);
  ~ThreadLoop() override { Stop(); }

  void Post(Task task) override;
  void PostAt(Time when, Task task) override;
  Time Now() const override { return clock_.Now(); }
  Duration CpuTime() const override { return ThreadCpuTime(); }

  // Waits for the running task and joins the thread. Pending tasks are destroyed there without
  // running, and later ones are dropped. For the loop's owner, never for one of its tasks.
  void Stop();

 private:
  void Run();
  void SleepUntil(Time deadline);
  void Wake();

  Clock clock_;
  TaskQueue queue_;
  std::mutex mutex_;
  std::condition_variable wake_up_;
  bool woken_ = false;
  std::thread thread_;
};

}  // namespace livegrid
