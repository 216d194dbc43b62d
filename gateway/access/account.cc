#include "gateway/access/account.h"

#include <algorithm>
#include <utility>

#include "common/base/limits.h"

namespace livegrid::gateway {
namespace {

// While a gateway keeps up nothing is ended, and that must not be held against a user for long.
constexpr auto kLongestLiveDebt = std::chrono::seconds(1);
constexpr size_t kSmallRequestBytes = 256 * limits::kKiB;
constexpr int kMeteredStatements = 2;
constexpr auto kTurnLength = std::chrono::milliseconds(300);
constexpr auto kLongestPause = std::chrono::seconds(30);
// A user with less than this part of the whole's limit is spared, until the whole has so many times
// it.
constexpr uint64_t kLittleDivisor = 64;
constexpr uint64_t kHardLimitFactor = 3;

}  // namespace

Account::Account(std::string_view user, Account& whole)
    : holder_(fmt::format("user \"{}\"", Excerpt(user))), whole_(&whole) {}

void Account::SetQuota(const Quota& quota) {
  items_[static_cast<size_t>(Item::kCall)].limit = quota.calls;
  items_[static_cast<size_t>(Item::kSubscription)].limit = quota.subscriptions;
  bytes_.limit = quota.bytes;
  cpu_ = quota.cpu;
}

absl::Status Account::Take(Item item) {
  Count& count = items_[static_cast<size_t>(item)];
  absl::Status status;
  if (const uint64_t limit = count.limit; count.used++ >= limit) {
    status = LimitExceeded("{} is at its limit of {} {}", holder_, limit,
                           item == Item::kCall ? "open calls" : "subscriptions");
  } else if (whole_ != nullptr) {
    status = whole_->Take(item);
  }
  if (!status.ok()) --count.used;
  return status;
}

void Account::Return(Item item) {
  --items_[static_cast<size_t>(item)].used;
  if (whole_ != nullptr) whole_->Return(item);
}

uint64_t Account::MostBytes() const {
  const uint64_t own = bytes_.limit;
  return whole_ == nullptr || own == Quota::kAny ? own : std::min(own, whole_->bytes_.limit / 2);
}

bool Account::IsToBlame() const {
  if (whole_ == nullptr || !whole_->IsOwnOver()) return false;
  const uint64_t limit = whole_->bytes_.limit;
  return bytes_.used > limit / kLittleDivisor || whole_->bytes_.used / kHardLimitFactor > limit;
}

absl::Status Account::CheckRoomFor(size_t bytes) const {
  return bytes > kSmallRequestBytes && whole_ != nullptr && IsOwnOver() ? CheckMemory()
                                                                        : absl::OkStatus();
}

absl::Status Account::CheckMemory() const {
  if (!IsOverMemory()) return absl::OkStatus();
  const Account& over = IsOwnOver() ? *this : *whole_;
  const uint64_t limit = over.MostBytes();
  const bool is_own_limit = over.whole_ != nullptr && limit == over.bytes_.limit;
  return LimitExceeded("the queries and queues of {} are over the memory limit of {} bytes{}",
                       over.holder_, limit, is_own_limit ? "" : " that --max-memory leaves them");
}

Duration Account::Price(Duration time) const {
  return std::chrono::duration_cast<Duration>(time / cpu_.load());
}

std::optional<double> Account::SpendLive(Time now, Duration time) {
  const std::lock_guard lock(mutex_);
  if (live_paid_ <= now) spending_since_ = live_paid_ = now - time;
  live_paid_ = std::min(live_paid_ + Price(time), now + kLongestLiveDebt);
  if (live_paid_ <= now + limits::kCpuBurst) return std::nullopt;
  const double affordable =
      std::chrono::duration<double>(now - spending_since_) / (live_paid_ - spending_since_);
  return 1 - (0.8 * affordable);  // With some room to spare.
}

absl::Status Account::Penalise(Time now) {
  const std::lock_guard lock(mutex_);
  spending_since_ = live_paid_ = now;
  if (whole_ != nullptr) barred_until_ = now + limits::kCpuBar;
  return LimitExceeded(
      "the query was among the costliest of {}, whose queries are over the CPU limit of {} cores",
      holder_, cpu_.load());
}

absl::Status Account::CheckNotBarred(Time now) const {
  if (!limits_cpu()) return absl::OkStatus();
  const std::lock_guard lock(mutex_);
  if (now >= barred_until_) return absl::OkStatus();
  return LimitExceeded(
      "{} has been over its CPU limit of {} cores, and may subscribe again in {} s", holder_,
      cpu_.load(), std::chrono::ceil<std::chrono::seconds>(barred_until_ - now).count());
}

void Account::SpendOther(Time now, Duration time) {
  if (!is_metered()) return;
  const std::lock_guard lock(mutex_);
  other_paid_ = std::min(std::max(other_paid_, now) + Price(time), now + kLongestPause);
  paused_until_ = other_paid_ - limits::kCpuBurst;
}

Time Account::PausedUntil(int turn) const {
  const Time until = paused_until_;
  const bool is_its_turn = until.time_since_epoch() / kTurnLength % 2 == turn;
  return is_its_turn ? until : until + (limits::kCpuBurst / 2);
}

std::shared_ptr<void> Account::StartStatement() {
  const bool has_room = ++statements_ <= kMeteredStatements;
  std::shared_ptr<void> ticket(this, [](Account* account) { --account->statements_; });
  return has_room ? std::move(ticket) : nullptr;
}

bool Account::IsSettled(Time now) const {
  const std::lock_guard lock(mutex_);
  return std::max({live_paid_, other_paid_, barred_until_}) <= now;
}

void Holding::Set(size_t bytes) {
  const size_t more = bytes - std::exchange(bytes_, bytes);  // It wraps around.
  if (more == 0) return;
  account_.bytes_.used += more;
  if (whole_ != nullptr) whole_->bytes_.used += more;
}

std::shared_ptr<Account> Accounts::Of(const std::string& user, Time now) {
  const std::lock_guard lock(mutex_);
  if (users_.size() >= sweep_at_) {
    absl::erase_if(users_, [&](const auto& entry) {
      return entry.second.use_count() == 1 && entry.second->IsSettled(now);
    });
    sweep_at_ = (2 * users_.size()) + 64;
  }
  std::shared_ptr<Account>& account = users_[user];
  if (!account) account = std::make_shared<Account>(user, *whole_);
  return account;
}

}  // namespace livegrid::gateway
