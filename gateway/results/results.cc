#include "gateway/results/results.h"

#include <algorithm>

#include "gateway/session/hub.h"
#include "gateway/session/subscription_set.h"

namespace livegrid::gateway {

void Results::Await(Reader& reader, bool again) {
  if (reader.subscription.once) {
    reader.one_shot = ++last_number_;
    one_shots_[reader.one_shot].reader = &reader;
    return hub_.Wake();
  }
  if (reader.awaited != nullptr) reader.awaited->StopAwaiting(reader);
  const ResultShape shape(*reader.plan);
  std::string name = fmt::format("{} {}", reader.plan->window.has_value(), shape.fingerprint);
  if (const auto found = by_name_.find(name); found != by_name_.end()) {
    return found->second->Await(reader);
  }
  const uint64_t number = ++last_number_;
  const auto& result = results_[number] =
      std::make_unique<SharedResult>(hub_, number, std::move(name), reader, shape, again);
  by_name_[result->name()] = result.get();
  result->Await(reader);
}

void Results::Forget(Reader& reader) {
  if (reader.awaited != nullptr) reader.awaited->StopAwaiting(reader);
  if (reader.reading != nullptr) reader.reading->StopReading(reader);
  if (one_shots_.erase(std::exchange(reader.one_shot, 0)) > 0) hub_.Wake();
}

void Results::PassOnChanges() {
  for (SharedResult* result : changed_) result->PassOnChanges();
  changed_.clear();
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
    const SharedResult::State state = result.Tend();
    if (state == SharedResult::State::kReadersWait) untended_.insert(number);
    if (state != SharedResult::State::kUnused) continue;
    Unshare(result);
    untended_.erase(number);
    results_.erase(number);
  }
}

void Results::RestartThoseOnFeed(const absl::Status& cause) {
  std::vector<SharedResult*> all;
  for (const auto& [number, result] : results_) all.push_back(result.get());
  for (SharedResult* result : all) result->RestartIfOnFeed(cause);
}

void Results::AdvanceOneShots() {
  std::vector<std::pair<Reader*, absl::Status>> ended;
  auto scans = static_cast<size_t>(std::ranges::count_if(one_shots_, [](const auto& entry) {
    return entry.second.query && entry.second.query->IsScanning();
  }));
  for (auto& [number, one_shot] : one_shots_) {
    auto& [reader, query] = one_shot;
    if (query) {
      if (auto status = query->Advance()) ended.emplace_back(reader, *std::move(status));
    } else if (scans < limits::kConcurrentScans && reader->owner.HasRoom()) {
      query = std::make_unique<OneShotQuery>(context_, *reader, hub_.limits().result_bytes);
      ++scans;
    }
  }
  for (const auto& [reader, status] : ended) reader->owner.End(reader->subscription, status);
}

}  // namespace livegrid::gateway
