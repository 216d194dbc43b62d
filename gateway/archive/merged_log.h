#pragma once

#include <deque>
#include <optional>
#include <queue>
#include <vector>

#include "gateway/routing/router.h"

namespace livegrid::gateway {

// The retained records of all partitions, in order of time, from `since` to before `until` or to
// where they stood when it was made.
class MergedLog {
 public:
  // `wake` is pulled when records or an error have arrived.
  MergedLog(Router& router, Time since, Time until, Trigger& wake);

  // The next record, if that is known yet.
  std::optional<ChangeRecord> Take();
  // An error is final.
  const absl::Status& error() const { return error_; }
  // Whether it is that the journal was trimmed past a record that was still to come.
  bool overtaken() const { return absl::IsOutOfRange(error_); }
  bool finished() const { return started_ && starved_ == 0 && by_time_.empty(); }
  // Once there has been a record, or it has finished: whether some from `since` on may be gone.
  bool trimmed() const { return trimmed_; }

 private:
  struct Source {
    LogRequest::Range rest;
    std::deque<ChangeRecord> records;
  };
  using Head = std::pair<Time, PartitionId>;

  void Start(const absl::StatusOr<Position>& heads);
  void Offer(Source& source);
  void ReadMore();
  void OnRead(Source& source, absl::StatusOr<std::vector<ChangeRecord>> records);

  Router& router_;
  Time since_;
  Time until_;
  Trigger& wake_;
  HistoryId history_;
  Time deadline_;  // For a node to answer.

  std::vector<Source> sources_;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> by_time_;
  size_t starved_ = 0;  // Those that have more, and none of it at hand.
  std::deque<PartitionId> to_read_;
  size_t reading_ = 0;
  bool started_ = false;
  bool trimmed_ = false;
  absl::Status error_;
  Trigger retry_{router_.executor(), [this] { ReadMore(); }};
  Lifetime lifetime_;
};

}  // namespace livegrid::gateway
