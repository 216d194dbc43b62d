#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <random>
#include <vector>

#include "cli/bench/runs.h"
#include "cli/bench/sender.h"
#include "client/cpp/session.h"

namespace livegrid::cli::bench {

// The subscribers of a run and their copies, dealt to a testbed's connections in turn. Used on the
// client's loop, or while that is not running.
class Subscribers {
 public:
  struct Counts {
    uint64_t events = 0;  // Without those of snapshots.
    int64_t went_live = 0;
    int64_t stales = 0;
    int64_t resets = 0;
  };

  // Events are timed on the sender's stopwatch, while it has one.
  Subscribers(Testbed& testbed, const Load& load, Sender& sender,
              std::function<void(const absl::Status&)> on_failure);

  // Comes first, with the number of calls of Subscribe that will follow.
  void Expect(size_t subscriptions);
  void Subscribe(const Query& query);
  // Cancels a random one of the later half of the subscriptions, and starts this in its place.
  // Only for a load with churn.
  void Replace(const Query& query);

  // Calls `done` once every subscription is live and has all that was committed before this call.
  void Barrier(Task done);
  // The same for one session, each in turn, but never one in which subscriptions are replaced.
  void SampleBarrier(Task done);

  // kDataLoss unless every copy is right.
  absl::Status Check(const Answers& answers) const;

  size_t size() const { return members_.size(); }
  Counts& counts() { return counts_; }

 private:
  template <typename Copy>
  class Watched;

  struct Member {
    Query query;
    SubscriptionId id{};
    // It has one of these.
    std::unique_ptr<OrderCopy> rows;
    std::unique_ptr<client::LiveCopy> sums;
  };

  client::Session& SessionOf(size_t member);
  void Start(size_t member, const Query& query);
  void Time(const RowEvent& event, Stopwatch& stopwatch);

  Testbed& testbed_;
  Executor& loop_;
  Load load_;
  Sender& sender_;
  std::function<void(const absl::Status&)> on_failure_;
  Counts counts_;
  std::vector<Member> members_;
  // With churn there are twice `lanes_`, and the second half has the members that may be replaced.
  std::deque<client::Session> sessions_;
  size_t lanes_ = 0;
  size_t steady_members_ = 0;
  size_t samples_ = 0;
  std::mt19937_64 random_{3};
};

}  // namespace livegrid::cli::bench
