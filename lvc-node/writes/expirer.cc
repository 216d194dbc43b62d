#include "lvc-node/writes/expirer.h"

#include <algorithm>

namespace livegrid::node {
namespace {

// Rows that fall due this close together share a record and a sync.
constexpr auto kTurnSpacing = std::chrono::milliseconds(10);
// Removing a row costs about as much as scanning this many.
constexpr uint64_t kWorkPerRow = 16;

}  // namespace

Expirer::Expirer(const NodeContext& context, const Replicas& replicas, CommitPipeline& pipeline)
    : context_(context),
      replicas_(replicas),
      pipeline_(pipeline),
      next_turn_(context.loop, [this] { Turn(); }) {}

Partition* Expirer::FirstDue() const {
  Partition* first = nullptr;
  Time earliest = Time::max();
  for (Replica* replica : replicas_.led()) {
    const Time due = replica->partition().NextExpiry();
    if (due >= earliest || replica->lead()->yielding() || replica->lead()->stalled()) continue;
    first = &replica->partition();
    earliest = due;
  }
  return first;
}

void Expirer::SetAlarm() {
  const Partition* first = FirstDue();
  if (first == nullptr) return;
  const Time when = std::max(first->NextExpiry(), last_turn_ + kTurnSpacing);
  if (!alarms_.empty() && *alarms_.begin() <= when) return;
  alarms_.insert(when);
  context_.loop.PostAt(when, lifetime_.Guard([this, when] {
    alarms_.erase(when);
    next_turn_.Pull();
  }));
}

void Expirer::Turn() {
  last_turn_ = context_.loop.Now();
  Expire(std::max<uint64_t>(1, context_.tuning.turn_work / kWorkPerRow));
  if (behind_ && !pipeline_.IsFull()) {
    next_turn_.Pull();
  } else {
    SetAlarm();
  }
}

void Expirer::Expire(size_t most_rows) {
  const Time now = context_.loop.Now();
  for (size_t examined = 0;;) {
    Partition* first = FirstDue();
    behind_ = first != nullptr && first->NextExpiry() <= now;
    if (!behind_ || examined == most_rows || pipeline_.IsFull()) return;
    examined += first->Expire(now, most_rows - examined, context_.counters);
    if (first->has_open_record()) pipeline_.Schedule();
  }
}

}  // namespace livegrid::node
