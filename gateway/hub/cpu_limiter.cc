#include "gateway/hub/cpu_limiter.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "common/base/limits.h"
#include "gateway/session/subscription_set.h"

namespace livegrid::gateway {
namespace {

// A turn that spends this long on the live feed is felt by everyone on it.
constexpr auto kLagging = std::chrono::microseconds(500);

}  // namespace

void CpuLimiter::BeginTurn() {
  period_ = static_cast<uint32_t>(executor_.Now().time_since_epoch() / limits::kCpuBurst);
  cpu_time_at_start_ = has_limits_ ? std::optional(executor_.CpuTime()) : std::nullopt;
}

void CpuLimiter::Charge(const std::shared_ptr<Account>& account, const Cost& cost) {
  all_.Add(cost);
  if (!account->is_metered()) return;
  // A pause takes effect at once: one turn may have a slice for each of a user's convoys.
  cost.live ? bills_[account].Add(cost) : account->SpendOther(executor_.Now(), cost.time);
}

void CpuLimiter::EndTurn() {
  const Bill all = std::exchange(all_, {});
  uncounted_ += all.live + all.other;
  counters_.Add(Counter::kQueryCpu, uncounted_ / std::chrono::microseconds(1));
  uncounted_ %= std::chrono::microseconds(1);
  if (whole_->limits_cpu() && all.live > Duration::zero()) bills_[whole_] = all;
  if (bills_.empty()) return;
  has_limits_ = true;

  // No one pays for the time in which the thread was off its core.
  const Time now = executor_.Now();
  Duration live = all.live;
  if (live > kLagging) {
    live =
        cpu_time_at_start_ ? std::min(live, executor_.CpuTime() - *cpu_time_at_start_) : Duration();
  }
  const double scale = live == all.live ? 1 : std::chrono::duration<double>(live) / all.live;

  std::vector<std::pair<std::shared_ptr<Account>, double>> excesses;
  for (const auto& [account, bill] : bills_) {
    if (bill.live == Duration::zero()) continue;
    const std::optional<double> part =
        account->SpendLive(now, std::chrono::duration_cast<Duration>(bill.live * scale));
    if (part && live > kLagging) excesses.emplace_back(account, *part);
  }
  bills_.clear();
  for (const auto& [account, part] : excesses) EndCostliest(*account, part);
}

void CpuLimiter::EndCostliest(Account& account, double part) {
  std::vector<std::pair<Duration, Subscription*>> costs;
  Duration all{};
  for (const auto& [serial, session] : sessions_) {
    if (&account != session->account().get() && &account != session->account()->whole()) continue;
    for (const auto& [id, subscription] : session->by_id()) {
      const Duration recent = subscription->recent_cost.In(period_);
      if (recent > Duration::zero()) costs.emplace_back(recent, subscription.get());
      all += recent;
    }
  }
  std::ranges::sort(costs, [](const auto& a, const auto& b) {
    return std::pair(b.first, a.second->key()) < std::pair(a.first, b.second->key());
  });
  const absl::Status cause = account.Penalise(executor_.Now());
  Duration ended{};
  for (const auto& [time, subscription] : costs) {
    if (ended >= all * part) break;
    ended += time;
    counters_.Add(Counter::kEndedForCpu);
    subscription->sink->End(*subscription, cause);
  }
}

}  // namespace livegrid::gateway
