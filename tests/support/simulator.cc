#include "tests/support/simulator.h"

#include <algorithm>
#include <deque>
#include <utility>

namespace livegrid::test {

class Simulator::Loop final : public Executor {
 public:
  explicit Loop(Simulator& simulator) : simulator_(simulator) {}

  void Post(Task task) override {
    if (simulator_.blocked_for_) {
      Hold([this, task = std::move(task)]() mutable { Post(std::move(task)); });
    } else if (!dead_) {
      tasks.push_back(std::move(task));
    }
  }
  void PostAt(Time when, Task task) override {
    if (simulator_.blocked_for_) {
      Hold([this, when, task = std::move(task)]() mutable { PostAt(when, std::move(task)); });
    } else if (!dead_) {
      simulator_.timers_.emplace(when, std::pair(this, std::move(task)));
    }
  }
  void PostInBackground(Task task) override {
    if (simulator_.random_() % 2 == 0) return Post(std::move(task));
    Post([this, task = std::move(task)]() mutable { PostInBackground(std::move(task)); });
  }
  Time Now() const override { return simulator_.now_; }

  void Unblock() {
    blocked = false;
    for (Task& task : std::exchange(held, {})) task();
  }

  // A dropped task's destructor may post, so the tasks are taken out first.
  void Kill() {
    dead_ = true;
    std::erase(simulator_.living_, this);
    std::vector<Task> dropped = std::exchange(held, {});
    for (Task& task : std::exchange(tasks, {})) dropped.push_back(std::move(task));
    auto& timers = simulator_.timers_;
    for (auto timer = timers.begin(); timer != timers.end();) {
      const auto here = timer++;
      if (here->second.first != this) continue;
      dropped.push_back(std::move(timers.extract(here).mapped().second));
    }
  }

  std::deque<Task> tasks;
  std::vector<Task> held;  // Until its blocking call ends.
  bool paused = false;
  bool blocked = false;

 private:
  void Hold(Task post) { simulator_.running_->held.push_back(std::move(post)); }

  Simulator& simulator_;
  bool dead_ = false;
};

Simulator::Simulator(uint64_t seed)
    : random_(seed), now_(std::chrono::sys_days(std::chrono::year(2025) / 1 / 1)) {}

Simulator::~Simulator() {
  blocked_for_.reset();
  while (!living_.empty()) living_.front()->Kill();
}

Executor& Simulator::NewExecutor() {
  return *living_.emplace_back(loops_.emplace_back(std::make_unique<Loop>(*this)).get());
}

void Simulator::SetPaused(Executor& executor, bool paused) {
  dynamic_cast<Loop&>(executor).paused = paused;
}

void Simulator::Kill(Executor& executor) { dynamic_cast<Loop&>(executor).Kill(); }

void Simulator::Block(Duration duration, Task at_end) {
  blocked_for_ = blocked_for_.value_or(Duration::zero()) + duration;
  if (at_end) running_->held.push_back(std::move(at_end));
}

const Executor* Simulator::running() const { return running_; }

bool Simulator::Step() {
  while (!timers_.empty() && timers_.begin()->first <= now_) {
    auto [loop, task] = std::move(timers_.extract(timers_.begin()).mapped());
    if (task) {
      loop->Post(std::move(task));
    } else {
      loop->Unblock();
    }
  }
  Loop* chosen = nullptr;
  uint64_t ready = 0;
  for (Loop* loop : living_) {
    if (loop->tasks.empty() || loop->paused || loop->blocked) continue;
    if (random_() % ++ready == 0) chosen = loop;
  }
  if (chosen != nullptr) Run(*chosen);
  return chosen != nullptr;
}

void Simulator::Run(Loop& loop) {
  Task task = std::move(loop.tasks.front());
  loop.tasks.pop_front();
  Loop* const outer = std::exchange(running_, &loop);
  task();
  running_ = outer;
  if (const std::optional<Duration> duration = std::exchange(blocked_for_, std::nullopt)) {
    loop.blocked = true;
    timers_.emplace(now_ + *duration, std::pair(&loop, Task()));
  }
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
