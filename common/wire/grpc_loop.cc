#include "common/wire/grpc_loop.h"

#include <grpc/support/time.h>
#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "common/wire/completion.h"
#include "common/wire/grpc_settings.h"

namespace livegrid {
namespace {

// A poll is a system call, so a chain of short tasks may run this long without one.
constexpr Duration kTaskSlice = std::chrono::microseconds(100);
constexpr Duration kLongestBackground = std::chrono::milliseconds(10);
constexpr int kEventsPerTurn = 64;
// The queue sleeps whole milliseconds. For a timer this near, it is better not to listen.
constexpr Duration kLongestDeafSleep = std::chrono::microseconds(250);

gpr_timespec NoWait() { return gpr_inf_past(GPR_CLOCK_MONOTONIC); }

// gRPC rounds the deadline up and the present down, so a wait that is rounded down here ends within
// the millisecond after `wait`.
gpr_timespec DeadlineAfter(Duration wait) {
  const auto whole = std::chrono::floor<std::chrono::milliseconds>(wait);
  return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                      gpr_time_from_millis(whole.count(), GPR_TIMESPAN));
}

std::unique_ptr<grpc::CompletionQueue> NewQueue() {
  PrepareGrpc();
  return std::make_unique<grpc::CompletionQueue>();
}

}  // namespace

GrpcLoop::GrpcLoop() : GrpcLoop(NewQueue()) {}

GrpcLoop::GrpcLoop(std::unique_ptr<grpc::CompletionQueue> queue)
    : queue_(std::move(queue)), alarm_(std::make_unique<grpc::Alarm>()) {}

GrpcLoop::~GrpcLoop() {
  DiscardTasks();
  {
    const std::lock_guard lock(alarm_mutex_);
    alarm_set_ = true;
    queue_->Shutdown();
  }
  void* tag = nullptr;
  bool ok = false;
  while (queue_->Next(&tag, &ok)) {
    if (tag != alarm_.get()) static_cast<Completion*>(tag)->Abandon();
  }
}

void GrpcLoop::Post(Task task) {
  if (tasks_.Push(std::move(task))) Wake();
}

void GrpcLoop::PostAt(Time when, Task task) {
  if (tasks_.PushAt(when, std::move(task))) Wake();
}

void GrpcLoop::PostInBackground(Task task) {
  if (tasks_.PushInBackground(std::move(task))) Wake();
}

void GrpcLoop::Wake() {
  const std::lock_guard lock(alarm_mutex_);
  if (!alarm_set_.exchange(true)) alarm_->Set(queue_.get(), NoWait(), alarm_.get());
}

void GrpcLoop::RunUntil(absl::FunctionRef<bool()> done) {
  while (!done()) {
    const std::optional<Time> next_timer = RunTasks();
    Poll(RunBackground() || done() ? std::nullopt : next_timer);
  }
}

// Returns whether there was any.
bool GrpcLoop::RunBackground() {
  Time end;
  if (const std::optional<Time> paused = std::exchange(background_paused_, std::nullopt)) {
    const Time now = Now();
    end = now + std::min((now - *paused) / 2, kLongestBackground);
  }
  while (tasks_.RunOneInBackground()) {
    background_paused_ = Now();
    if (*background_paused_ >= end) break;
  }
  return background_paused_.has_value();
}

// Empty if tasks are left; otherwise the loop may sleep until then.
std::optional<Time> GrpcLoop::RunTasks() {
  Time now = Now();
  const Time end = now + kTaskSlice;
  while (now < end) {
    tasks_.RunReady(now);
    if (const std::optional<Time> next_timer = tasks_.PrepareToSleep()) return next_timer;
    now = Now();
  }
  return std::nullopt;
}

void GrpcLoop::Poll(std::optional<Time> sleep_until) {
  gpr_timespec deadline = NoWait();
  Duration deaf_sleep{};
  if (sleep_until == Time::max()) {
    deadline = gpr_inf_future(GPR_CLOCK_MONOTONIC);
  } else if (sleep_until.has_value()) {
    const Duration wait = *sleep_until - Now();
    if (wait > kLongestDeafSleep) {
      deadline = DeadlineAfter(wait);
    } else {
      deaf_sleep = wait;
    }
  }

  int events = 0;
  for (; events < kEventsPerTurn; ++events) {
    void* tag = nullptr;
    bool ok = false;
    auto result = queue_->AsyncNext(&tag, &ok, events == 0 ? deadline : NoWait());
    if (events == 0) tasks_.MarkAwake();
    // An operation that completed outside a poll makes gRPC skip the sockets in the next one. A
    // busy loop that completes one in each turn would never read them.
    if (events > 0 && result == grpc::CompletionQueue::TIMEOUT) {
      result = queue_->AsyncNext(&tag, &ok, NoWait());
    }
    if (result != grpc::CompletionQueue::GOT_EVENT) break;
    if (tag == alarm_.get()) {
      alarm_set_ = false;
    } else {
      static_cast<Completion*>(tag)->Fire(ok);
    }
    // After a sleep, act on what woke the loop before spending a system call on looking for more.
    if (sleep_until.has_value()) return;
  }
  if (events == 0 && deaf_sleep > Duration::zero()) std::this_thread::sleep_for(deaf_sleep);
}

}  // namespace livegrid
