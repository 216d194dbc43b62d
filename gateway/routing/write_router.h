#pragma once

#include <absl/container/btree_map.h>

#include <cstdint>
#include <memory>
#include <random>
#include <span>
#include <vector>

#include "common/api/gateway_api.h"
#include "common/base/counters.h"
#include "gateway/routing/primaries.h"

namespace livegrid::gateway {

// Refuses a number that could not make a retry safe.
absl::Status CheckAttempt(const Attempt& attempt);

// For a client without a writer id, which could not repeat an unanswered write safely.
absl::StatusOr<WriteOutcome> WithoutRetry(absl::StatusOr<WriteOutcome> outcome);

// Sends each write to its partitions' primaries, and again to wherever they go, for up to
// limits::kPrimaryPatience. So a client sees a failover or a move as a pause. Receipts make that
// safe.
//
// What a node could not take is parked, and later writes to the same partitions queue behind it.
class WriteRouter {
 public:
  WriteRouter(Executor& executor, const Primaries& primaries, Counters& counters, uint64_t seed);

  // Writes without a writer id may overtake each other. `answered` may say, as time goes on, up to
  // which batch the writer's have their outcomes. A link then stops naming those, since a primary
  // may have no receipt of a batch that was refused.
  void Write(Attempt attempt, std::shared_ptr<const WriteWork> work,
             std::span<const WriteRequest::Link> links, Callback<absl::StatusOr<WriteOutcome>> done,
             std::shared_ptr<const BatchNumber> answered = nullptr);
  // Call when the map has changed.
  void Resend();

  // An identity for a client that has none, as its first attempt. They are reused, since a
  // partition remembers each writer. Give one back as its last attempt, once that has been
  // answered.
  Attempt BorrowWriter();
  void ReturnWriter(const Attempt& last);

 private:
  using Links = std::vector<WriteRequest::Link>;
  struct Pending {
    uint64_t serial = 0;
    WriteRequest request;  // Without links.
    std::shared_ptr<const BatchNumber> answered;
    Time started;
    Callback<absl::StatusOr<WriteOutcome>> done;
    absl::StatusOr<WriteOutcome> outcome = WriteOutcome();
    size_t links_left = 0;
    Links parked;
  };

  void Send(const std::shared_ptr<Pending>& write, std::span<const WriteRequest::Link> links);
  void Park(const std::shared_ptr<Pending>& write, std::span<const WriteRequest::Link> links);

  Executor& executor_;
  const Primaries& primaries_;
  Counters& counters_;
  uint64_t last_serial_ = 0;

  absl::btree_map<uint64_t, std::shared_ptr<Pending>> parked_;  // By serial.
  std::vector<bool> is_parked_;                                 // By partition.
  GaugePart parked_gauge_{counters_, Counter::kParkedWrites};
  Duration delay_{};
  Time last_resend_;
  Trigger resend_;

  std::mt19937_64 random_;
  std::vector<Attempt> spare_writers_;
  Lifetime lifetime_;
};

}  // namespace livegrid::gateway
