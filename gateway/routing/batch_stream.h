#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "common/api/gateway_api.h"
#include "common/base/counters.h"
#include "common/base/limits.h"
#include "gateway/access/guests.h"
#include "gateway/routing/router.h"
#include "gateway/routing/routes.h"

namespace livegrid::gateway {

// Routes one writer's batches and answers them in order.
//
// It tells each partition which batch came there last, so that none overtakes a lost one. That
// needs no memory of earlier streams: a writer starts a new one with its oldest unanswered batch.
class BatchStream final : public WriteStream {
 public:
  BatchStream(Executor& executor, Router& router, Counters& counters, GuestPtr guest);
  ~BatchStream() override;

  void Send(const Attempt& given, Buffer batch,
            Callback<absl::StatusOr<WriteOutcome>> done) override;

 private:
  struct Pending {
    Callback<absl::StatusOr<WriteOutcome>> done;
    absl::StatusOr<WriteOutcome> result = WriteOutcome();
    size_t bytes = 0;
    std::optional<Attempt> sent;
    bool complete = false;
    std::optional<BatchNumber> borrowed_number;
  };

  absl::StatusOr<RoutedWrite> Route(const Attempt& attempt, Buffer batch);
  Attempt Identify(const Attempt& given);
  void Count(const absl::StatusOr<WriteOutcome>& result);
  void Answer();

  Router& router_;
  Counters& counters_;
  GuestPtr guest_;
  Holding holding_{*guest_->account()};  // The batches that are pending.
  WriterId writer_{};
  std::optional<Attempt> borrowed_;      // The last, for a client that gives no writer id.
  std::vector<BatchNumber> last_batch_;  // By partition.
  std::shared_ptr<BatchNumber> answered_ = std::make_shared<BatchNumber>();  // Of `writer_`.
  absl::Status outage_;  // Once a batch has been unavailable, no later one may overtake it.
  std::deque<Pending> pending_;
  Trigger answer_;
  Lifetime lifetime_;
};

}  // namespace livegrid::gateway
