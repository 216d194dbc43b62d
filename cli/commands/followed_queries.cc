#include "cli/commands/followed_queries.h"

namespace livegrid::cli {

client::Subscriber& FollowedQueries::Add(client::Subscriber& printer, std::string place) {
  return followers_.emplace_back(*this, printer, std::move(place));
}

void FollowedQueries::Follower::OnLive() {
  SetLive(true);
  printer_.OnLive();
}

void FollowedQueries::Follower::OnStale(const absl::Status& reason) {
  SetLive(false);
  all_.stale_reason_ = reason;
  printer_.OnStale(reason);
}

void FollowedQueries::Follower::OnReset(const absl::Status& reason) {
  SetLive(false);
  if (all_.before_reset_) all_.before_reset_();
  printer_.OnReset(reason);
}

void FollowedQueries::Follower::OnError(const absl::Status& reason) {
  SetLive(false);
  ++all_.failed_;
  all_.errors_.push_back(place_.empty() ? reason : WithContext(place_, reason));
  printer_.OnError(reason);
}

void FollowedQueries::Follower::SetLive(bool live) {
  if (std::exchange(live_, live) == live) return;
  all_.live_ = live ? all_.live_ + 1 : all_.live_ - 1;
}

}  // namespace livegrid::cli
