#include "lvc-node/writes/write_queue.h"

#include <algorithm>

#include "common/base/limits.h"

namespace livegrid::node {
namespace {

constexpr auto kCongestionRetry = std::chrono::milliseconds(1);

size_t BytesOf(const WriteRequest& request) {
  return limits::kKiB + request.work->batch.bytes().size();
}

}  // namespace

WriteQueue::WriteQueue(const NodeContext& context, const Replicas& replicas,
                       MapWaiters& map_waiters, CommitPipeline& pipeline, Expirer& expirer)
    : context_(context),
      replicas_(replicas),
      map_waiters_(map_waiters),
      pipeline_(pipeline),
      expirer_(expirer),
      admit_(context.loop, [this] { Admit(); }),
      retry_(context.loop, [this] { Admit(); }) {}

void WriteQueue::Push(WriteRequest request, Callback<absl::StatusOr<WriteOutcome>> done) {
  if (waiting_bytes_ > limits::kWaitingWriteBytes) {
    done(Unavailable("the node is over its limit of {} MiB of waiting writes",
                     limits::kWaitingWriteBytes / limits::kMiB));
    return;
  }
  waiting_bytes_ += BytesOf(request);
  const MapVersion version = request.map_version;
  map_waiters_.Await(version, [this, write = Write{std::move(request), std::move(done)}](
                                  const absl::Status& reached) mutable {
    if (!reached.ok()) {
      waiting_bytes_ -= BytesOf(write.request);
      return write.done(reached);
    }
    waiting_.push_back(std::move(write));
    if (waiting_.size() == 1 && work_ < MostWork()) Admit();
  });
}

void WriteQueue::Resume() {
  if (!waiting_.empty()) admit_.Pull();
}

bool WriteQueue::MustPause() {
  const bool pause = pipeline_.IsFull() || throttle_.IsClosed(context_.loop.Now());
  // Nothing announces that the gateways have caught up.
  if (pause) retry_.PullAt(context_.loop.Now() + kCongestionRetry);
  if (pause && !paused_) context_.counters.Add(Counter::kAdmissionPauses);
  return paused_ = pause;
}

// The disk, the gateways and the writers get on with one stretch of work while the loop does the
// next. Without a break they would all wait for the whole window of batches, in turn.
void WriteQueue::Admit() {
  if (work_ >= MostWork()) work_ = 0;
  while (!waiting_.empty() && !MustPause()) {
    Write write = std::move(waiting_.front());
    waiting_.pop_front();
    expirer_.KeepPaceWith(write.request.work->routes.size());
    work_ += write.request.work->routes.size();
    const bool metered = write.request.work->metered;
    const CpuBudget meter(metered ? &context_.loop : nullptr, Duration::max());
    Execute(write);
    if (metered && write.result.ok()) write.result->cost += meter.used();
    pipeline_.Schedule();
    if (write.links_done == write.request.links.size()) {
      Answer(std::move(write));
    } else if (write.request.work->mutations.empty()) {
      waiting_.push_front(std::move(write));
    } else {
      waiting_.push_back(std::move(write));
      return admit_.Pull();
    }
    if (work_ >= MostWork()) return admit_.Pull();
  }
}

// A statement may scan, so it takes one partition a turn and lets other writes in between. A batch
// stops only where it has filled the pipeline, and keeps its place.
void WriteQueue::Execute(Write& write) {
  const WriteRequest& request = write.request;
  const PreparedWrite prepared(request, replicas_.map()->catalogue,
                               replicas_.map()->partitions.size(), context_.CurrentShortage(),
                               &context_.loop);
  const Time now = context_.loop.Now();
  while (write.links_done < request.links.size()) {
    const WriteRequest::Link& link = request.links[write.links_done++];
    const absl::StatusOr<Replica*> replica =
        replicas_.ForWriting(link.partition, request.map_version);
    if (!replica.ok()) {
      MergeOutcome(replica.status(), write.result);
      continue;
    }
    write.executed_in.push_back((*replica)->lead()->tenure());
    Partition& partition = (*replica)->partition();
    MergeOutcome(partition.Execute(prepared, link.previous, now, evaluator_, context_.counters),
                 write.result);
    if (!request.work->mutations.empty() || partition.open_bytes() > limits::kUncommittedBytes) {
      return;
    }
  }
}

void WriteQueue::Answer(Write write) {
  waiting_bytes_ -= BytesOf(write.request);
  context_.counters.Add(Counter::kBatches);
  throttle_.Admit(BytesOf(write.request), context_.loop.Now());
  absl::InlinedVector<Replica*, 16> primaries;
  for (const Tenure& tenure : write.executed_in) {
    if (primaries.emplace_back(replicas_.Find(tenure)) != nullptr) continue;
    return write.done(
        Unavailable("partition {} changed hands during the write", Raw(tenure.partition)));
  }
  pipeline_.AfterCommit(primaries, [done = std::move(write.done), result = std::move(write.result)](
                                       const absl::Status& status) mutable {
    status.ok() ? done(std::move(result)) : done(status);
  });
}

}  // namespace livegrid::node
