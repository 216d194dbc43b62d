#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "cli/bench/runs.h"
#include "cli/bench/sender.h"
#include "cli/bench/subscribers.h"
#include "cli/bench/throttle.h"
#include "client/cpp/session.h"

namespace livegrid::cli::bench {

// Changes a testbed's table under live queries, which are dealt to its connections in turn.
// Subscribe, Drive and Check each run the client's loop on the caller's thread, and come in that
// order.
class ChangeRun {
 public:
  ChangeRun(Testbed& testbed, const Load& load);

  // Returns once every query is live.
  absl::Status Subscribe(std::span<const Query> queries, Report& report);
  // Sends the load, and returns once its last event has been applied. Its churn takes the
  // `replacements` in turn.
  absl::Status Drive(Report& report, std::span<const Query> replacements = {});
  // Every copy, and the table itself, against what the generator wrote.
  absl::Status Check(Report& report);

  // Of Drive.
  double seconds() const { return seconds_; }

  // For other threads, while Drive runs.
  Sender& sender() { return sender_; }

 private:
  absl::Status Run();
  void Note(const absl::Status& status);
  void StopAtBarrier();
  Buffer NextBatch(size_t count);
  bool HeldBack();
  void Churn();

  Testbed& testbed_;
  Executor& loop_;
  Load load_;
  Sender sender_;
  Subscribers subscribers_;
  Time start_;
  std::optional<Throttle> throttle_;
  std::span<const Query> replacements_;
  uint64_t replaced_ = 0;
  double seconds_ = 0;
  absl::Status status_;
  Trigger churn_{loop_, [this] { Churn(); }};
  StopWatcher watcher_{testbed_.stop(), [this] { testbed_.client().Stop(); },
                       Aborted("interrupted")};
};

}  // namespace livegrid::cli::bench
