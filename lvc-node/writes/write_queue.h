#pragma once

#include <deque>

#include "common/api/node_api.h"
#include "common/query/evaluator.h"
#include "lvc-node/commit/commit_pipeline.h"
#include "lvc-node/map_waiters.h"
#include "lvc-node/node_context.h"
#include "lvc-node/writes/expirer.h"
#include "lvc-node/writes/throttle.h"

namespace livegrid::node {

// Admits write requests in the order of their arrival, no faster than the disk and the gateways
// take the results, and answers each once it is committed.
class WriteQueue {
 public:
  WriteQueue(const NodeContext& context, const Replicas& replicas, MapWaiters& map_waiters,
             CommitPipeline& pipeline, Expirer& expirer);

  void Push(WriteRequest request, Callback<absl::StatusOr<WriteOutcome>> done);
  // Call when records have been committed.
  void Resume();
  size_t waiting_bytes() const { return waiting_bytes_; }
  void ReportBacklog(double fullness) { throttle_.Report(fullness, context_.loop.Now()); }

 private:
  struct Write {
    WriteRequest request;
    Callback<absl::StatusOr<WriteOutcome>> done;
    size_t links_done = 0;
    absl::InlinedVector<Tenure, 16> executed_in;
    absl::StatusOr<WriteOutcome> result = WriteOutcome();
  };

  void Admit();
  bool MustPause();
  uint64_t MostWork() const { return context_.tuning.slice_work; }
  // Runs the write on at least one more of its partitions, if it has any.
  void Execute(Write& write);
  void Answer(Write write);

  const NodeContext& context_;
  const Replicas& replicas_;
  MapWaiters& map_waiters_;
  CommitPipeline& pipeline_;
  Expirer& expirer_;
  Throttle throttle_;
  Evaluator evaluator_;
  std::deque<Write> waiting_;
  size_t waiting_bytes_ = 0;
  uint64_t work_ = 0;  // Operations since the last break.
  bool paused_ = false;
  Trigger admit_;
  Trigger retry_;
};

}  // namespace livegrid::node
