#include "gateway/results/results.h"

#include "gateway/hub/hub.h"
#include "gateway/session/subscription_set.h"

namespace livegrid::gateway {

Results::Results(Hub& hub, const FeedContext& context)
    : hub_(hub), context_(context), events_(context.delivery) {}

void Results::Await(ResultReader& reader, bool again) {
  if (reader.subscription.once) {
    unstarted_.Add(reader.subscription, reader);
    return hub_.Wake();
  }
  if (reader.awaited != nullptr) reader.awaited->StopAwaiting(reader);
  unseated_.Remove(reader.subscription);
  const ResultShape shape(*reader.plan);
  if (const auto found = by_name_.find(shape.fingerprint); found != by_name_.end()) {
    return found->second->Await(reader);
  }
  const uint64_t number = ++last_number_;
  const auto& result = results_[number] =
      std::make_unique<SharedResult>(hub_, number, reader, shape, again);
  by_name_[result->name()] = result.get();
  result->Await(reader);
}

void Results::Forget(ResultReader& reader) {
  if (reader.awaited != nullptr) reader.awaited->StopAwaiting(reader);
  if (reader.reading != nullptr) reader.reading->StopReading(reader);
  unseated_.Remove(reader.subscription);
  unstarted_.Remove(reader.subscription);
  if (one_shots_.erase(reader.subscription.key()) > 0) hub_.Wake();
}

void Results::PassOnChanges() {
  if (changed_.empty()) return;
  Time last = hub_.executor().Now();
  for (SharedResult* result : changed_) {
    result->PassOnChanges();
    const Time now = hub_.executor().Now();
    result->Charge(now - std::exchange(last, now));
  }
  changed_.clear();
  events_.Deliver();
}

std::shared_ptr<const void> Results::FamilyOf(const ResultShape& shape) {
  return families_.Get(shape.family, [] { return std::monostate(); });
}

void Results::SeatSoon(ResultReader& reader) {
  unseated_.Add(reader.subscription, reader);
  hub_.Wake();
}

void Results::TendSoon(SharedResult& result) {
  untended_.insert(result.number());
  hub_.Wake();
}

void Results::Unshare(SharedResult& result) {
  const auto found = by_name_.find(result.name());
  if (found != by_name_.end() && found->second == &result) by_name_.erase(found);
  TendSoon(result);
}

void Results::Tend() {
  for (const uint64_t number : std::exchange(untended_, {})) {
    SharedResult& result = *results_.at(number);
    if (result.Tend()) continue;
    Unshare(result);
    untended_.erase(number);
    results_.erase(number);
  }
  unseated_.Offer([](ResultReader& reader) {
    if (!reader.owner.HasRoom() || reader.owner.IsBehind()) return false;
    return reader.awaited->Seat(reader);
  });
}

void Results::RestartThoseOnFeed(const absl::Status& cause) {
  std::vector<SharedResult*> all;
  for (const auto& [number, result] : results_) all.push_back(result.get());
  for (SharedResult* result : all) result->RestartIfOnFeed(cause);
}

void Results::AdvanceOneShots() {
  std::vector<std::pair<ResultReader*, absl::Status>> ended;
  size_t scans = 0;
  for (const auto& [key, query] : one_shots_) {
    if (auto status = query->Advance()) ended.emplace_back(&query->reader(), *std::move(status));
    scans += query->IsScanning() && !query->reader().owner.IsPaused() ? 1 : 0;
  }
  for (const auto& [reader, status] : ended) reader->owner.End(reader->subscription, status);
  if (scans >= limits::kConcurrentScans) return;
  unstarted_.Offer([&](ResultReader& reader) {
    if (scans >= limits::kConcurrentScans || !reader.owner.HasRoom()) return false;
    one_shots_[reader.subscription.key()] =
        std::make_unique<OneShotQuery>(context_, reader, hub_.context().limits.result_bytes);
    ++scans;
    return true;
  });
}

}  // namespace livegrid::gateway
