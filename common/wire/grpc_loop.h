#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "common/base/executor.h"
#include "common/wire/system/clock.h"
#include "common/wire/system/task_queue.h"

namespace grpc {
class Alarm;
class CompletionQueue;
}  // namespace grpc

namespace livegrid {

// An executor that sleeps in a gRPC completion queue, so that one thread does the network's work
// and its own with no hand-over. Every tag on the queue is a Completion. Timers are under a
// millisecond late.
class GrpcLoop final : public Executor {
 public:
  GrpcLoop();
  explicit GrpcLoop(std::unique_ptr<grpc::CompletionQueue> queue);
  // Every call on the queue must have been cancelled. Their handlers do not run.
  ~GrpcLoop() override;

  void Post(Task task) override;
  void PostAt(Time when, Task task) override;
  // One runs after each turn, and more after a long turn: a busy loop gives them a third of its
  // time.
  void PostInBackground(Task task) override;
  Time Now() const override { return clock_.Now(); }
  Duration CpuTime() const override { return ThreadCpuTime(); }

  grpc::CompletionQueue* queue() { return queue_.get(); }

  // Makes the calling thread the loop, until `done` holds. Whoever makes it hold from another
  // thread must then post a task. One thread at a time.
  void RunUntil(absl::FunctionRef<bool()> done);
  // Destroys the waiting tasks and drops later ones. The loop must not be running.
  void DiscardTasks() { tasks_.Discard(); }

 private:
  std::optional<Time> RunTasks();
  bool RunBackground();
  void Poll(std::optional<Time> sleep_until);
  void Wake();

  Clock clock_;
  TaskQueue tasks_;
  std::optional<Time> background_paused_;  // If background tasks ran after the last turn.
  std::unique_ptr<grpc::CompletionQueue> queue_;
  std::mutex alarm_mutex_;  // Keeps the destructor from overtaking a poster.
  std::unique_ptr<grpc::Alarm> alarm_;
  std::atomic<bool> alarm_set_ = false;
};

}  // namespace livegrid
