#pragma once

#include <map>
#include <memory>

#include "common/base/executor.h"

namespace livegrid {

// Long timeouts that nearly always turn out not to be needed. A timer on the executor would hold
// its memory until it was due; one of these is gone with its handle. They run up to a second late.
class Deadlines {
 public:
  // The task is cancelled when the last copy is dropped.
  using Handle = std::shared_ptr<Task>;

  explicit Deadlines(Executor& executor)
      : executor_(executor), check_(executor, [this] { Check(); }) {}

  [[nodiscard]] Handle Add(Time when, Task task) {
    auto handle = std::make_shared<Task>(std::move(task));
    entries_.emplace(when, handle);
    check_.PullAt(executor_.Now() + kInterval);
    return handle;
  }

 private:
  static constexpr auto kInterval = std::chrono::seconds(1);

  void Check() {
    std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
    while (!entries_.empty() && entries_.begin()->first <= executor_.Now()) {
      if (const Handle task = entries_.extract(entries_.begin()).mapped().lock()) (*task)();
    }
    if (!entries_.empty()) check_.PullAt(executor_.Now() + kInterval);
  }

  Executor& executor_;
  std::multimap<Time, std::weak_ptr<Task>> entries_;
  Trigger check_;
};

}  // namespace livegrid
