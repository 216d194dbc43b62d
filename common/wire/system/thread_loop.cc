#include "common/wire/system/thread_loop.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>

#include "common/base/status.h"

namespace livegrid {
namespace {

constexpr size_t kThreadNameBytes = 15;
// Keeps a far deadline from overflowing the steady clock.
constexpr Duration kLongestSleep = std::chrono::hours(24);

}  // namespace

ThreadLoop::ThreadLoop(std::string name)
    : thread_([this, name = std::move(name)] {
        pthread_setname_np(pthread_self(), name.substr(0, kThreadNameBytes).c_str());
        Run();
      }) {}

void ThreadLoop::Post(Task task) {
  if (queue_.Push(std::move(task))) Wake();
}

void ThreadLoop::PostAt(Time when, Task task) {
  if (queue_.PushAt(when, std::move(task))) Wake();
}

void ThreadLoop::Stop() {
  if (!thread_.joinable()) return;
  Require(thread_.get_id() != std::this_thread::get_id(), "a loop cannot stop itself");
  queue_.Close();
  Wake();
  thread_.join();
}

void ThreadLoop::Run() {
  while (!queue_.closed()) {
    queue_.RunReady(Now());
    if (const std::optional<Time> deadline = queue_.PrepareToSleep()) SleepUntil(*deadline);
  }
  queue_.Discard();
}

void ThreadLoop::SleepUntil(Time deadline) {
  const Time now = Now();
  if (deadline <= now) return;
  std::unique_lock lock(mutex_);
  const auto woken = [this] { return woken_; };
  if (deadline == Time::max()) {
    wake_up_.wait(lock, woken);
  } else {
    wake_up_.wait_for(lock, std::min(deadline - now, kLongestSleep), woken);
  }
  woken_ = false;
}

void ThreadLoop::Wake() {
  {
    const std::lock_guard lock(mutex_);
    woken_ = true;
  }
  wake_up_.notify_one();
}

}  // namespace livegrid
