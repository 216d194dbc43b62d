#pragma once

#include <memory>
#include <vector>

#include "common/api/gateway_api.h"

namespace livegrid::gateway {

// A SELECT whose rows come back in one answer: a subscription that stops at `live`.
class SelectCall {
 public:
  // `query` needs only its text and parameters. `done` may destroy this object.
  SelectCall(std::unique_ptr<SessionStream> session, SubscribeCommand query, size_t max_bytes,
             Callback<absl::StatusOr<StatementResult>> done);

  size_t bytes() const { return bytes_; }

 private:
  void Receive();
  // Returns whether the result is complete.
  absl::StatusOr<bool> Take(absl::StatusOr<FrameMessage> message);
  absl::Status TakeRows(const Buffer& bytes);

  std::unique_ptr<SessionStream> session_;
  size_t max_bytes_;
  Callback<absl::StatusOr<StatementResult>> done_;
  std::vector<ResultColumn> selected_;
  StatementResult result_;
  size_t bytes_ = 0;
};

}  // namespace livegrid::gateway
