#include "tests/support/simulator.h"

#include <algorithm>
#include <deque>

namespace livegrid::test {

class Simulator::Loop final : public Executor {
 public:
  explicit Loop(Simulator& simulator) : simulator_(simulator) {}

  void Post(Task task) override {
    if (!dead) tasks.push_back(std::move(task));
  }
  void PostAt(Time when, Task task) override {
    if (!dead) simulator_.timers_.emplace(when, std::pair(this, std::move(task)));
  }
  Time Now() const override { return simulator_.now_; }

  std::deque<Task> tasks;
  bool paused = false;
  bool dead = false;

 private:
  Simulator& simulator_;
};

Simulator::Simulator(uint64_t seed)
    : random_(seed), now_(std::chrono::sys_days(std::chrono::year(2025) / 1 / 1)) {}

Simulator::~Simulator() {
  for (const auto& loop : loops_) loop->dead = true;
  for (const auto& loop : loops_) loop->tasks.clear();
  timers_.clear();
}

Executor& Simulator::NewExecutor() { return *loops_.emplace_back(std::make_unique<Loop>(*this)); }

void Simulator::SetPaused(Executor& executor, bool paused) {
  dynamic_cast<Loop&>(executor).paused = paused;
}

void Simulator::Kill(Executor& executor) {
  auto& loop = dynamic_cast<Loop&>(executor);
  loop.dead = true;
  loop.tasks.clear();
}

bool Simulator::Step() {
  while (!timers_.empty() && timers_.begin()->first <= now_) {
    auto [loop, task] = std::move(timers_.extract(timers_.begin()).mapped());
    loop->Post(std::move(task));
  }
  Loop* chosen = nullptr;
  uint64_t ready = 0;
  for (const auto& loop : loops_) {
    if (!loop->paused && !loop->tasks.empty() && random_() % ++ready == 0) chosen = loop.get();
  }
  if (chosen == nullptr) return false;
  Task task = std::move(chosen->tasks.front());
  chosen->tasks.pop_front();
  task();
  return true;
}

void Simulator::RunReady() {
  while (Step()) {
  }
}

void Simulator::RunFor(Duration duration) {
  RunUntil([] { return false; }, duration);
}

bool Simulator::RunUntil(absl::FunctionRef<bool()> done, Duration timeout) {
  const Time deadline = now_ + timeout;
  while (!done()) {
    if (Step()) continue;
    if (now_ == deadline) return false;
    now_ = timers_.empty() ? deadline : std::min(deadline, timers_.begin()->first);
  }
  return true;
}

}  // namespace livegrid::test
