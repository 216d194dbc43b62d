#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>

#include "cli/bench/runs.h"
#include "cli/bench/stopwatch.h"
#include "common/wire/system/thread_loop.h"

namespace livegrid::cli::bench {

// Sends a load through a testbed's client, flat out or at its rate. Used on the client's loop, or
// while that is not running.
class Sender {
 public:
  struct Source {
    size_t batch_size = 0;  // The most changes in one batch.
    std::function<Buffer(size_t changes)> next_batch;
    // If there is one, nothing is sent flat out while it holds. Call Send when it may have ended.
    std::function<bool()> held_back;
    std::function<void(const absl::Status&)> on_failure;
    std::function<void()> on_all_answered;
    std::function<void(size_t changes)> on_answer;  // If there is one, it hears of each batch.
  };

  Sender(Testbed& testbed, const Load& load, Source source);

  void Start();
  // Sends what is due and has room.
  void Send();
  // Ends the timing, reports it, and returns the seconds since Start. `unit` is "changes".
  double Stop(std::string_view unit, Report& report);

  // In place of the source's.
  void set_batch_size(size_t changes) { source_.batch_size = changes; }

  // Null unless a load with a rate is being sent.
  Stopwatch* stopwatch() { return stopwatch_ ? &*stopwatch_ : nullptr; }

  // The rest is for any thread.

  // Ends the load before its time.
  void Finish();
  uint64_t sent() const { return sent_; }
  uint64_t answered() const { return answered_; }
  // The longest that a batch has waited for its answer, among those answered since the last call.
  Duration TakeLongestWait() { return longest_wait_.exchange(Duration::zero()); }

 private:
  void Tick(Time when);
  void SendBatch(size_t count);
  void Note(const absl::Status& status);

  Executor& loop_;
  Load load_;
  Source source_;
  client::Writer writer_;
  std::optional<Stopwatch> stopwatch_;
  Latencies lateness_;  // Of the first change of each batch, when it was sent.
  Time start_;
  Time end_;
  std::atomic<uint64_t> sent_ = 0;
  std::atomic<uint64_t> answered_ = 0;
  std::atomic<Duration> longest_wait_{};
  bool sending_ = false;
  bool out_of_room_ = false;
  Lifetime lifetime_;
  ThreadLoop metronome_{"metronome"};
};

}  // namespace livegrid::cli::bench
