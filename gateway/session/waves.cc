#include "gateway/session/waves.h"

#include <algorithm>

#include "common/base/limits.h"
#include "common/query/index/anchors.h"
#include "gateway/session/session.h"

namespace livegrid::gateway {
namespace {

constexpr auto kRetryDelay = std::chrono::milliseconds(50);

bool NamesItsKeys(const Subscription& subscription) {
  constexpr size_t kFewKeys = 64;
  const Schema& schema = *subscription.table->schema;
  const std::vector<ColumnIndex> read = subscription.condition->Columns();
  const auto is_read = [&](ColumnIndex column) { return std::ranges::binary_search(read, column); };
  return std::ranges::all_of(schema.key, is_read) &&
         PinnedValues(*subscription.condition, schema, schema.key, kFewKeys).has_value();
}

}  // namespace

void Waves::Add(Subscription& subscription, bool again) {
  Session& session = *subscription.session;
  // A one-shot query cannot be reset, so it never has to keep up with another session.
  const bool alone = again || subscription.once || !session.HasRoom() || session.IsBehind();
  const Key key{subscription.table->schema->id, alone ? session.serial() : 0, subscription.once,
                NamesItsKeys(subscription)};
  Forming*& wave = by_key_[key];
  if (wave == nullptr) {
    forming_.push_back(std::make_unique<Forming>(
        Forming{key, alone ? &session : nullptr, again ? executor_.Now() + kRetryDelay : Time(),
                std::make_unique<Follower>(context_)}));
    wave = forming_.back().get();
  }
  wave->follower->Add(subscription);
  context_.wake.Pull();
}

bool Waves::IsReady(const Forming& wave) {
  if (wave.not_before != Time() && wave.not_before > executor_.Now()) {
    retry_.PullAt(wave.not_before);
    return false;
  }
  const bool could_not_join = wave.session != nullptr && !wave.key.once && wave.session->IsBehind();
  return !could_not_join && wave.follower->HasRoom();
}

void Waves::Start(std::vector<std::unique_ptr<Follower>>& running) {
  if (forming_.empty()) return;
  // A scan that waits for its client costs nothing and holds up no one.
  auto scans = static_cast<size_t>(std::ranges::count_if(
      running, [](const auto& follower) { return follower->IsScanning() && follower->HasRoom(); }));
  for (std::unique_ptr<Forming>& wave : forming_) {
    if (!wave->follower->empty()) {
      if ((!wave->key.by_key && scans >= limits::kConcurrentScans) || !IsReady(*wave)) continue;
      wave->follower->StartWithSnapshot();
      running.push_back(std::move(wave->follower));
      scans += wave->key.by_key ? 0 : 1;
    }
    by_key_.erase(wave->key);
    wave.reset();
  }
  std::erase(forming_, nullptr);
}

}  // namespace livegrid::gateway
