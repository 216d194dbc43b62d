#pragma once

#include <absl/container/flat_hash_map.h>
#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "common/base/counters.h"
#include "common/base/status.h"
#include "common/wire/system/address.h"
#include "common/wire/system/connection_limit.h"
#include "common/wire/system/descriptor.h"

namespace livegrid::gateway {

// Accepts a port's connections on a thread of its own, since gRPC cannot limit their number. A few
// over the limit are let in for a moment, so that their calls can be told why they fail.
class Acceptor {
 public:
  // Takes over the descriptor.
  using HandOver = std::function<void(int listener, int connection)>;

  // `counters` may be null.
  static absl::StatusOr<std::unique_ptr<Acceptor>> Bind(const Address& address,
                                                        ConnectionLimit limit, Counters* counters);
  ~Acceptor() { Stop(); }

  uint16_t port() const { return port_; }
  void Start(HandOver hand_over);
  // Closes the port. Those that were handed over stay.
  void Stop();

  // Thread-safe. `peer` is asked only while some connection is over the limit, and gives gRPC's
  // name for the other end.
  absl::Status Check(const std::function<std::string()>& peer) const;

 private:
  using Clock = std::chrono::steady_clock;
  struct Surplus {
    std::string peer;
    Descriptor socket;
    Clock::time_point until;
  };

  Acceptor(ConnectionLimit limit, Counters* counters) : limit_(limit), counters_(counters) {}
  void Run();
  void Accept(int listener);
  size_t Limit() const;
  bool HasRoom();
  void ForgetClosed();
  void DismissSurplus();

  ConnectionLimit limit_;
  Counters* counters_;
  uint16_t port_ = 0;
  std::vector<Descriptor> listeners_;
  Descriptor stop_;
  HandOver hand_over_;
  std::thread thread_;

  // gRPC does not say when it closes one. Its descriptor then no longer has this inode.
  absl::flat_hash_map<int, ino_t> open_;
  Clock::time_point counted_at_;
  Clock::duration counting_took_{};

  mutable std::mutex mutex_;
  std::deque<Surplus> surplus_;  // Oldest first.
  std::atomic<bool> has_surplus_ = false;
};

}  // namespace livegrid::gateway
