#pragma once

#include <deque>

#include "common/api/node_api.h"
#include "common/query/evaluator.h"
#include "lvc-node/commit_pipeline.h"
#include "lvc-node/expirer.h"
#include "lvc-node/node_context.h"

namespace livegrid::node {

// Admits write requests in the order of their arrival, no faster than the disk and the gateways
// take the results, and answers each once it is committed.
class WriteQueue {
 public:
  // `map` is the node's current one.
  WriteQueue(const NodeContext& context, CommitPipeline& pipeline, Expirer& expirer,
             const ClusterMapPtr& map);

  void Push(WriteRequest request, Callback<absl::StatusOr<WriteOutcome>> done);
  // Call when the map has advanced or records have been committed.
  void Resume();

 private:
  struct Write {
    WriteRequest request;
    Callback<absl::StatusOr<WriteOutcome>> done;
    size_t links_done = 0;
    absl::StatusOr<WriteOutcome> result = WriteOutcome();
  };

  void Admit();
  bool MustPause();
  // Runs the write on at least one more of its partitions, if it has any.
  void Execute(Write& write);
  void Answer(Write write);

  const NodeContext& context_;
  CommitPipeline& pipeline_;
  Expirer& expirer_;
  const ClusterMapPtr& map_;
  Evaluator evaluator_;
  std::deque<Write> waiting_;
  size_t waiting_bytes_ = 0;
  bool paused_ = false;
  Trigger admit_;
  Trigger retry_;
};

}  // namespace livegrid::node
