#pragma once

#include <absl/functional/any_invocable.h>

#include <memory>

#include "common/api/gateway_api.h"

namespace livegrid::gateway {

// Reads a query's result through a subscription that stops at `live`.
class OnceReader {
 public:
  // Returns whether it wants more.
  using TakeRows = absl::AnyInvocable<absl::StatusOr<bool>(const Deltas&)>;

  // `query` needs only its text and parameters. `done` may destroy this object.
  OnceReader(std::unique_ptr<SessionStream> session, SubscribeCommand query, TakeRows take_rows,
             Callback<absl::Status> done);

  // Known from the first rows on, and after success. It leaves out what is there only for order.
  const std::vector<ResultColumn>& columns() const { return columns_; }

 private:
  void Receive();
  // Returns whether there is more to read.
  absl::StatusOr<bool> Take(absl::StatusOr<FrameMessage> message);

  std::unique_ptr<SessionStream> session_;
  TakeRows take_rows_;
  Callback<absl::Status> done_;
  std::vector<ResultColumn> columns_;
};

}  // namespace livegrid::gateway
