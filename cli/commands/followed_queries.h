#pragma once

#include <deque>
#include <string>
#include <vector>

#include "client/cpp/subscriber.h"
#include "common/base/executor.h"

namespace livegrid::cli {

// Stands between a session and the subscribers that print, to know how all the queries are doing.
class FollowedQueries {
 public:
  // Subscribe with the result, which lives as long as this object. `place` starts the query's
  // messages, unless it is empty.
  client::Subscriber& Add(client::Subscriber& printer, std::string place);

  // `task` runs before any printer hears of a reset.
  void BeforeReset(Task task) { before_reset_ = std::move(task); }

  bool all_live_or_failed() const { return live_ + failed_ == followers_.size(); }
  bool all_failed() const { return failed_ == followers_.size(); }
  bool any_failed() const { return failed_ > 0; }

  // The errors since the last call.
  std::vector<absl::Status> TakeErrors() { return std::exchange(errors_, {}); }
  // Why a query last went stale, if one has since the last call.
  absl::Status TakeStaleReason() { return std::exchange(stale_reason_, absl::OkStatus()); }

 private:
  class Follower final : public client::Subscriber {
   public:
    Follower(FollowedQueries& all, Subscriber& printer, std::string place)
        : all_(all), printer_(printer), place_(std::move(place)) {}

    void OnStarted(const ResultLayout& layout) override { printer_.OnStarted(layout); }
    void OnRow(const RowEvent& event) override { printer_.OnRow(event); }
    void Prefetch(const RowEvent& event, int step) const override {
      printer_.Prefetch(event, step);
    }
    void OnTotal(uint64_t rows) override { printer_.OnTotal(rows); }
    void OnLive() override;
    void OnStale(const absl::Status& reason) override;
    void OnReset(const absl::Status& reason) override;
    void OnError(const absl::Status& reason) override;

   private:
    void SetLive(bool live);

    FollowedQueries& all_;
    Subscriber& printer_;
    std::string place_;
    bool live_ = false;
  };

  std::deque<Follower> followers_;
  Task before_reset_;
  size_t live_ = 0;
  size_t failed_ = 0;
  std::vector<absl::Status> errors_;
  absl::Status stale_reason_;
};

}  // namespace livegrid::cli
