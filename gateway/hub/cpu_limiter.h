#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>

#include "common/base/counters.h"
#include "gateway/access/account.h"
#include "gateway/delivery/sink.h"
#include "gateway/hub/sessions.h"

namespace livegrid::gateway {

// What one subscription has lately cost the live feed. Each earlier period counts half as much.
class RecentCost {
 public:
  void Add(uint32_t period, Duration time) {
    time_ = In(period) + time;
    period_ = period;
  }
  Duration In(uint32_t period) const {
    const uint32_t age = period - period_;
    return age > 4 ? Duration() : time_ / (1 << age);
  }

 private:
  uint32_t period_ = 0;
  Duration time_{};
};

// Puts the time of one loop's turns on the accounts that have a limit. Where one has spent too much
// on the live feed while that was falling behind, it ends that account's costliest subscriptions.
class CpuLimiter {
 public:
  CpuLimiter(Executor& executor, std::shared_ptr<Account> whole, const Sessions& sessions,
             Counters& counters)
      : executor_(executor), whole_(std::move(whole)), sessions_(sessions), counters_(counters) {}

  void BeginTurn();
  void Charge(const std::shared_ptr<Account>& account, const Cost& cost);
  void EndTurn();

  // Costs are compared over the latest of these.
  uint32_t period() const { return period_; }

 private:
  struct Bill {
    Duration live{};
    Duration other{};

    void Add(const Cost& cost) { (cost.live ? live : other) += cost.time; }
  };

  // `part` of its subscriptions' cost has to go.
  void EndCostliest(Account& account, double part);

  Executor& executor_;
  std::shared_ptr<Account> whole_;
  const Sessions& sessions_;
  Counters& counters_;
  uint32_t period_ = 0;
  bool has_limits_ = false;  // Once any has been met.
  std::optional<Duration> cpu_time_at_start_;
  Bill all_;
  absl::flat_hash_map<std::shared_ptr<Account>, Bill> bills_;
  Duration uncounted_{};
};

}  // namespace livegrid::gateway
