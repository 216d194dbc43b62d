#pragma once

#include <memory>
#include <optional>

#include "common/query/results/one_shot_result.h"
#include "gateway/access/account.h"
#include "gateway/feed/snapshot.h"
#include "gateway/hub/convoy.h"
#include "gateway/results/result_reader.h"

namespace livegrid::gateway {

// A one-shot query with groups or an order. The nodes reduce their own rows; this merges what they
// send, and gives the client the rows in order, at its pace.
class OneShotQuery {
 public:
  // Starts the scan.
  OneShotQuery(const FeedContext& context, ResultReader& reader, size_t max_bytes);

  ResultReader& reader() const { return reader_; }
  bool IsScanning() const { return snapshot_ != nullptr; }
  // Does a turn's work. Once there is a status the query is over, and that is how it ended.
  std::optional<absl::Status> Advance();

 private:
  absl::Status MergePage();

  const FeedContext& context_;
  ResultReader& reader_;
  OneShotResult result_;
  Holding holding_;
  std::unique_ptr<Snapshot> snapshot_;
};

}  // namespace livegrid::gateway
