// What each user has of a gateway process, and what all of them have together. Thread-safe.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "gateway/access/policy.h"

namespace livegrid::gateway {

class Account {
 public:
  enum class Item : uint8_t { kCall, kSubscription };

  // The account of the whole process.
  Account() = default;
  // A user's, all of which counts toward `whole` too.
  Account(std::string_view user, Account& whole);

  Account* whole() const { return whole_; }
  void SetQuota(const Quota& quota);

  absl::Status Take(Item item);
  void Return(Item item);

  // Whether it holds more bytes than it may, or has a part in the whole's doing so. No user with a
  // limit gets more than half of the whole's, and one who holds little is not blamed for the
  // others.
  bool IsOverMemory() const { return IsOwnOver() || IsToBlame(); }
  absl::Status CheckMemory() const;
  // For a request of this size. It refuses only a large one, from a user who is over its own limit.
  absl::Status CheckRoomFor(size_t bytes) const;

  // Time is limited in two ways, each to the account's share. What its queries cost on the live
  // feed cannot wait, so the costliest are ended. All else is put off: see paused_until.
  bool limits_cpu() const { return cpu_ != Quota::kAnyCpu; }
  bool is_metered() const { return whole_ != nullptr && limits_cpu(); }
  // If it is now over its share, returns what part of its cost has to go.
  std::optional<double> SpendLive(Time now, Duration time);
  // After that: the error for the queries that are ended. It forgives the debt, and bars a user.
  absl::Status Penalise(Time now);
  absl::Status CheckNotBarred(Time now) const;

  void SpendOther(Time now, Duration time);
  // One is for commands and writes, and one for scans and catching up. They take turns at being
  // the earlier, so that neither kind of work keeps the other waiting for ever.
  Time paused_until() const { return PausedUntil(0); }
  Time reading_paused_until() const { return PausedUntil(1); }
  // An UPDATE or a DELETE is charged only afterwards, so a metered user has few under way. Null if
  // there are too many; otherwise it counts while the result lives, which the account must outlive.
  std::shared_ptr<void> StartStatement();

  // Whether it would lose nothing by being made anew.
  bool IsSettled(Time now) const;

 private:
  friend class Holding;

  struct Count {
    std::atomic<uint64_t> used = 0;
    std::atomic<uint64_t> limit = Quota::kAny;
  };

  uint64_t MostBytes() const;
  bool IsOwnOver() const { return bytes_.used > MostBytes(); }
  bool IsToBlame() const;
  Time PausedUntil(int turn) const;
  // How long the share takes to pay for `time`.
  Duration Price(Duration time) const;

  std::string holder_ = "the gateway";
  Account* whole_ = nullptr;
  std::array<Count, 2> items_;
  Count bytes_;
  std::atomic<double> cpu_ = Quota::kAnyCpu;
  std::atomic<Time> paused_until_ = Time();
  std::atomic<int> statements_ = 0;

  mutable std::mutex mutex_;
  Time spending_since_;
  Time live_paid_;  // When the share will have paid for all that was spent.
  Time other_paid_;
  Time barred_until_;
};

// Some bytes on an account, until it is destroyed. Serves one thread.
class Holding {
 public:
  // With `alone`, they are already on the whole's account.
  explicit Holding(Account& account, bool alone = false)
      : account_(account), whole_(alone ? nullptr : account.whole()) {}
  Holding(const Holding&) = delete;
  Holding& operator=(const Holding&) = delete;
  ~Holding() { Set(0); }

  size_t bytes() const { return bytes_; }
  void Set(size_t bytes);
  // The same for a size that changes all the time, to within a few percent.
  void Track(size_t bytes) {
    const size_t slack = 4096 + (bytes_ / 16);
    if (bytes > bytes_ + slack || bytes + slack < bytes_) Set(bytes);
  }

 private:
  Account& account_;
  Account* whole_;
  size_t bytes_ = 0;
};

class Accounts {
 public:
  // It must outlive the others.
  const std::shared_ptr<Account>& whole() const { return whole_; }
  std::shared_ptr<Account> Of(const std::string& user, Time now);

 private:
  const std::shared_ptr<Account> whole_ = std::make_shared<Account>();
  std::mutex mutex_;
  absl::flat_hash_map<std::string, std::shared_ptr<Account>> users_;
  size_t sweep_at_ = 0;  // When there are so many.
};

}  // namespace livegrid::gateway
