#pragma once

#include <future>
#include <utility>

#include "common/base/executor.h"

namespace livegrid {

// Runs `task` on another thread's executor, and waits until it has run or has been dropped.
inline void RunOn(Executor& executor, Task task) {
  std::packaged_task<void()> packaged(std::move(task));
  const std::future<void> finished = packaged.get_future();
  executor.Post(std::move(packaged));
  finished.wait();
}

}  // namespace livegrid
