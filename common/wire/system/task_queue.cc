#include "common/wire/system/task_queue.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace livegrid {

// A task is never destroyed under the lock, because its destructor may post.

bool TaskQueue::Later(const Timer& a, const Timer& b) {
  return std::tie(a.when, a.order) > std::tie(b.when, b.order);
}

bool TaskQueue::Push(Task task) {
  const std::lock_guard lock(mutex_);
  if (closed()) return false;
  inbox_.push_back(std::move(task));
  return std::exchange(asleep_, false);
}

bool TaskQueue::PushAt(Time when, Task task) {
  const std::lock_guard lock(mutex_);
  if (closed()) return false;
  const bool first = timers_.empty() || when < timers_.front().when;
  timers_.push_back({when, next_order_++, std::move(task)});
  std::ranges::push_heap(timers_, Later);
  return first && std::exchange(asleep_, false);
}

bool TaskQueue::PushInBackground(Task task) {
  const std::lock_guard lock(mutex_);
  if (closed()) return false;
  background_.push_back(std::move(task));
  return std::exchange(asleep_, false);
}

void TaskQueue::Close() {
  const std::lock_guard lock(mutex_);
  closed_.store(true, std::memory_order_relaxed);
}

void TaskQueue::RunReady(Time now) {
  {
    const std::lock_guard lock(mutex_);
    asleep_ = false;
    running_.swap(inbox_);
    while (!timers_.empty() && timers_.front().when <= now) {
      std::ranges::pop_heap(timers_, Later);
      running_.push_back(std::move(timers_.back().task));
      timers_.pop_back();
    }
  }
  for (Task& task : running_) {
    if (!closed()) task();
    task = nullptr;
  }
  running_.clear();
}

bool TaskQueue::RunOneInBackground() {
  std::unique_lock lock(mutex_);
  if (background_.empty() || closed()) return false;
  asleep_ = false;
  Task task = std::move(background_.front());
  background_.pop_front();
  lock.unlock();
  task();
  return true;
}

std::optional<Time> TaskQueue::PrepareToSleep() {
  const std::lock_guard lock(mutex_);
  if (!inbox_.empty() || closed()) return std::nullopt;
  asleep_ = true;
  return timers_.empty() ? Time::max() : timers_.front().when;
}

void TaskQueue::MarkAwake() {
  const std::lock_guard lock(mutex_);
  asleep_ = false;
}

void TaskQueue::Discard() {
  std::vector<Task> tasks;
  std::deque<Task> background;
  std::vector<Timer> timers;
  const std::lock_guard lock(mutex_);
  closed_.store(true, std::memory_order_relaxed);
  tasks.swap(inbox_);
  background.swap(background_);
  timers.swap(timers_);
}

}  // namespace livegrid
