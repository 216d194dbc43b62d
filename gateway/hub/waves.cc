#include "gateway/hub/waves.h"

#include <algorithm>

#include "common/base/limits.h"
#include "common/data/system_tables.h"
#include "common/query/index/anchors.h"

namespace livegrid::gateway {
namespace {

constexpr auto kRetryDelay = std::chrono::milliseconds(50);
constexpr auto kLongestGathering = std::chrono::milliseconds(100);

bool NamesItsKeys(Subscription& subscription) {
  constexpr size_t kFewKeys = 64;
  const Schema& schema = *subscription.table->schema;
  const std::vector<ColumnIndex> read = subscription.Condition()->Columns();
  const auto is_read = [&](ColumnIndex column) { return std::ranges::binary_search(read, column); };
  return std::ranges::all_of(schema.key, is_read) &&
         PinnedValues(*subscription.Condition(), schema, schema.key, kFewKeys).has_value();
}

}  // namespace

void Waves::Add(Subscription& subscription, bool again) {
  const Sink& sink = *subscription.sink;
  // A one-shot query cannot be reset, so it never has to keep up with another session.
  const bool alone = again || subscription.once || !sink.HasRoom() || sink.IsBehind() ||
                     sink.serial() == kResultsSerial;
  const TableId table = subscription.table->schema->id;
  const Key key{table,
                alone ? sink.serial() : 0,
                subscription.once,
                subscription.every_change,
                IsComputedTable(table) || NamesItsKeys(subscription),
                subscription.Condition()->Natives()};
  Forming*& wave = by_key_[key];
  if (wave == nullptr) {
    forming_.push_back(
        std::make_unique<Forming>(Forming{key, again ? executor_.Now() + kRetryDelay : Time(),
                                          executor_.Now(), std::make_unique<Convoy>(context_)}));
    wave = forming_.back().get();
  }
  wave->convoy->Add(subscription);
  context_.wake.Pull();
}

void Waves::CountMembers() {
  for (const std::unique_ptr<Forming>& wave : forming_) {
    wave->growing = std::exchange(wave->counted, wave->convoy->added()) < wave->convoy->added();
  }
  context_.wake.Pull();
}

bool Waves::IsReady(const Forming& wave) {
  const bool may_grow = !wave.key.by_key && (wave.growing || wave.counted < wave.convoy->added());
  if (may_grow && executor_.Now() < wave.begun + kLongestGathering) {
    count_.PullInBackground();
    return false;
  }
  if (wave.not_before != Time() && wave.not_before > executor_.Now()) {
    retry_.PullAt(wave.not_before);
    return false;
  }
  const bool could_not_join = wave.key.sink != 0 && !wave.key.once && wave.convoy->HasSinkBehind();
  return !could_not_join && wave.convoy->HasRoom();
}

void Waves::Start(Running& running) {
  if (forming_.empty()) return;
  // A scan that waits for its client holds up no one, and its nodes bound what it keeps.
  auto scans = static_cast<size_t>(std::ranges::count_if(running, [](const auto& convoy) {
    return convoy->IsScanning() && !convoy->IsModifying() && convoy->HasRoom();
  }));
  for (std::unique_ptr<Forming>& wave : forming_) {
    if (!wave->convoy->empty()) {
      if ((!wave->key.by_key && scans >= limits::kConcurrentScans) || !IsReady(*wave)) continue;
      wave->convoy->StartWithSnapshot();
      running.push_back(std::move(wave->convoy));
      scans += wave->key.by_key ? 0 : 1;
    }
    by_key_.erase(wave->key);
    wave.reset();
  }
  std::erase(forming_, nullptr);
}

void Waves::Modify(Subscription& subscription) {
  modifying_.Add(subscription, subscription);
  context_.wake.Pull();
}

void Waves::StartModifying(Running& running, const PositionPtr& live) {
  const auto is_busy = [](const auto& convoy) {
    return convoy->IsModifying() && convoy->HasRoom();
  };
  if (modifying_.empty() || std::ranges::any_of(running, is_busy)) return;
  absl::btree_map<Key, std::unique_ptr<Convoy>> waves;
  modifying_.Offer([&](Subscription& subscription) {
    if (subscription.sink->IsBehind() || !subscription.sink->HasRoom()) return false;
    Key key{.table = subscription.table->schema->id,
            .every_change = subscription.every_change,
            .natives = subscription.Condition()->Natives()};
    std::ranges::copy(subscription.next_condition->Natives(), std::back_inserter(key.natives));
    std::unique_ptr<Convoy>& wave = waves[key];
    if (!wave) wave = std::make_unique<Convoy>(context_);
    subscription.sink->Leave(subscription);
    wave->Add(subscription);
    return true;
  });
  for (auto& [key, wave] : waves) {
    wave->StartModifying(live);
    running.push_back(std::move(wave));
  }
}

}  // namespace livegrid::gateway
