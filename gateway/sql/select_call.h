#pragma once

#include <memory>

#include "common/api/gateway_api.h"
#include "gateway/sql/once_reader.h"

namespace livegrid::gateway {

// A SELECT whose rows come back in one answer.
class SelectCall {
 public:
  // `query` needs only its text and parameters. `done` may destroy this object.
  SelectCall(std::unique_ptr<SessionStream> session, SubscribeCommand query, size_t max_bytes,
             Callback<absl::StatusOr<StatementResult>> done);

  size_t bytes() const { return bytes_; }

 private:
  absl::StatusOr<bool> TakeRows(const Deltas& deltas);
  void Finish(const absl::Status& status);

  size_t max_bytes_;
  Callback<absl::StatusOr<StatementResult>> done_;
  StatementResult result_;
  size_t bytes_ = 0;
  OnceReader reader_;
};

}  // namespace livegrid::gateway
